"""The ids that Python's libraries give, for each document of a JSONL file and for all of them joined.

usage: reference_encode.py CORPUS tokenizers TOKENIZER_JSON
       reference_encode.py CORPUS merges VOCAB_JSON MERGES_TXT
       reference_encode.py CORPUS wordpiece VOCAB_TXT cased|uncased
       reference_encode.py CORPUS sentencepiece MODEL
       reference_encode.py CORPUS train MODEL TRAINER_OPTIONS_JSON   (writes MODEL first)
       reference_encode.py CORPUS tiktoken NAME TOKENIZER_JSON RANKS (fills tiktoken's cache from the JSON)
"""

import base64
import json
import sys
from collections.abc import Callable
from pathlib import Path

import sentencepiece
import tiktoken
import tiktoken.load
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer

Encode = Callable[[str], list[int]]


def by_tokenizers(path: str) -> Encode:
    tokenizer = Tokenizer.from_file(path)
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


def by_merges(vocab: str, merges: str) -> Encode:
    tokenizer = ByteLevelBPETokenizer(vocab, merges)
    return lambda text: tokenizer.encode(text).ids


def by_wordpiece(vocab: str, casing: str) -> Encode:
    tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(vocab, lowercase=casing == "uncased").to_str())
    tokenizer.encode_special_tokens = True
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


def by_sentencepiece(path: str) -> Encode:
    return sentencepiece.SentencePieceProcessor(model_file=path).encode


def by_tiktoken(name: str, source: str, count: str) -> Encode:
    """The ranks are rebuilt from a tokenizer that has the same ones. tiktoken checks them against its own hash."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    alphabet = {chr(byte): byte for byte in printable} | {chr(256 + n): byte for n, byte in enumerate(others)}
    vocab = json.loads(Path(source).read_bytes())["model"]["vocab"]
    ranks = {rank: bytes(map(alphabet.get, token)) for token, rank in vocab.items() if rank < int(count)}
    if name.startswith("p50k"):
        ranks |= {50255 + length: b" " * length for length in range(2, 26)}
    lines = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in sorted(ranks.items()))
    tiktoken.load.read_file = lambda _: lines
    return tiktoken.get_encoding(name).encode_ordinary


def main(corpus: str, library: str, *arguments: str) -> None:
    records = [json.loads(line) for line in Path(corpus).read_bytes().splitlines()]
    texts = [record["text"] for record in records if record["text"]]

    def by_training(path: str, options: str) -> Encode:
        settings = {"vocab_size": 900, "character_coverage": 0.98, "minloglevel": 2, "num_threads": 1}
        with Path(path).open("wb") as model:
            sentences = (text for text in texts[:200] if len(text) < 1000)
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=sentences,
                model_writer=model,
                hard_vocab_limit=False,
                **settings | json.loads(options),
            )
        return by_sentencepiece(path)

    libraries = {
        "tokenizers": by_tokenizers,
        "merges": by_merges,
        "wordpiece": by_wordpiece,
        "sentencepiece": by_sentencepiece,
        "train": by_training,
        "tiktoken": by_tiktoken,
    }
    encode = libraries[library](*arguments)
    json.dump({"documents": [encode(text) for text in texts], "joined": encode("".join(texts))}, sys.stdout)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
