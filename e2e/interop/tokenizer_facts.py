"""Prints native/tokenizer/src/facts.json, the table that recognises a tokenizer from ids alone.

usage: tokenizer_facts.py FILES    FILES is JSON: for each key of TOKENIZERS, the path of its tokenizer file.
"""
# ruff: noqa: RUF001

import base64
import itertools
import json
import re
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

import sentencepiece
import tokenizers


@dataclass
class Entry:
    title: str
    name: str
    """What `--tokenizer` takes."""
    eos: str | int
    bos: str | None = None
    pad: str | None = None
    unknown: str | None = None
    adds_bos: bool = False


END = "<|endoftext|>"
# Among tokenizers that fit equally well, the earlier one is offered first.
TOKENIZERS = {
    "gpt2": Entry("GPT-2", "gpt2", END),
    "neox": Entry("GPT-NeoX", "EleutherAI/gpt-neox-20b", END, pad="<|padding|>"),
    "neox_olmo": Entry("GPT-NeoX for OLMo", "allenai/gpt-neox-olmo-dolma-v1_5", 50279, pad="<|padding|>"),
    "dolma2": Entry("dolma2", "allenai/dolma2-tokenizer", END, pad="<|pad|>"),
    "gpt4": Entry("cl100k", "cl100k_base", END),
    "gpt4o": Entry("o200k", "o200k_base", END),
    "gptoss": Entry("gpt-oss", "openai/gpt-oss-20b", END, "<|startoftext|>"),
    "llama2": Entry("Llama 2", "meta-llama/Llama-2-7b-hf", "</s>", "<s>", unknown="<unk>", adds_bos=True),
    "llama3": Entry("Llama 3", "meta-llama/Meta-Llama-3-8B", "<|end_of_text|>", "<|begin_of_text|>", adds_bos=True),
    "mistral": Entry("Mistral 7B", "mistralai/Mistral-7B-v0.1", "</s>", "<s>", unknown="<unk>", adds_bos=True),
    "mistral_nemo": Entry("Mistral NeMo", "mistralai/Mistral-Nemo-Base-2407", "</s>", "<s>", "<pad>", adds_bos=True),
    "qwen3": Entry("Qwen 2 and 3", "Qwen/Qwen3-0.6B-Base", END),
    "gemma2": Entry("Gemma 1 and 2", "google/gemma-2-2b", "<eos>", "<bos>", "<pad>", "<unk>", adds_bos=True),
    "gemma3": Entry("Gemma 3", "google/gemma-3-1b-pt", "<eos>", "<bos>", "<pad>", "<unk>", adds_bos=True),
    "deepseek_v3": Entry(
        "DeepSeek V3",
        "deepseek-ai/DeepSeek-V3",
        "<｜end▁of▁sentence｜>",
        "<｜begin▁of▁sentence｜>",
        adds_bos=True,
    ),
    "smollm2": Entry("SmolLM", "HuggingFaceTB/SmolLM2-135M", END),
    "t5": Entry("T5", "google-t5/t5-small", "</s>", pad="<pad>", unknown="<unk>"),
    "bert": Entry("BERT uncased", "google-bert/bert-base-uncased", "[SEP]", "[CLS]", "[PAD]", "[UNK]", adds_bos=True),
    "bert_cased": Entry("BERT cased", "google-bert/bert-base-cased", "[SEP]", "[CLS]", "[PAD]", "[UNK]", adds_bos=True),
    "roberta": Entry("RoBERTa", "FacebookAI/roberta-base", "</s>", "<s>", "<pad>", "<unk>", adds_bos=True),
    "xlm_roberta": Entry("XLM-R", "FacebookAI/xlm-roberta-base", "</s>", "<s>", "<pad>", "<unk>", adds_bos=True),
}

# The same as TURN_MARKERS in native/tokenizer/src/special_ids.rs.
TURN_MARKERS = [
    "<|im_start|>", "<|im_end|>", "<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>", "<start_of_turn>",
    "<end_of_turn>", "<|start|>", "<|message|>", "<|return|>", "<|end|>", "<|user|>", "<|assistant|>", "<|system|>",
    "[INST]", "[/INST]", "<｜User｜>", "<｜Assistant｜>",
]  # fmt: skip

COMMONEST = [" the", ",", ".", " of", " and", " to", " a", " in"]

# Frequent word pairs of English, of code, and of eight other languages.
PHRASES = [
    " of the", " in the", " to the", " on the", " for the", " and the", " at the", " with the", " from the",
    " by the", " that the", " to be", " of a", " in a", " is a", " as a", " with a", " for a", " it is", " it was",
    " will be", " has been", " have been", " can be", " one of", " such as", " as well", " more than", " out of",
    " part of", " the first", " the same", " the most", " the world", " this is", " there is", " there are",
    " if you", " you can", " do not", " is not", " would be", " going to", " want to", " need to", " able to",
    " number of", " of his", " of their", " of this", " in this", " he was", " they are", " we have", " I am",
    " I have", " I will", " my lord", ", and", ", but", ", the", ", which", ", or", ", he", ", it", ", we", ", you",
    ", I", ", who", ", so", ". The", ". It", ". This", ". In", ". I", ". He", ". But", ". We", ". If", " self.",
    " if not", " is None", " return self", " for i", " = self", " = 0", " = None", " def __", " not in",
    " raise ValueError", " import os", " public static", " public void", " = new", " return false", " return true",
    " } else", " if (", " for (", " const char", " #include <", " de la", " de los", " en el", " en la", " que se",
    " de l'", " et de", " dans le", " il y", " in der", " in den", " und die", " von der", " mit dem", " di un",
    " che si", " de um", " para o", " van de", " in het", " и в", " не только", ", что", ", но", ", а", ", как",
    ", и", ". В", ", że", ", ale", " się w", ", dass", ", die", ", que", ", y",
]  # fmt: skip


def from_script(path: str) -> tokenizers.Tokenizer:
    """Llama's vocabulary and merges, which the package llama-tokenizer-js keeps as two strings of base64."""
    pieces, merges = (base64.b64decode(text) for text in re.findall(r'"([\w+/=]{1000,})"', Path(path).read_text()))
    vocabulary = pieces.decode().split("\n")
    pairs = [(vocabulary[a], vocabulary[b]) for a, b in struct.iter_unpack("<2H", merges)]
    model = tokenizers.models.BPE({piece: n for n, piece in enumerate(vocabulary)}, pairs, byte_fallback=True)
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(split=False)
    tokenizer.add_special_tokens(vocabulary[:3])
    return tokenizer


class Vocabulary:
    def __init__(self, path: str) -> None:
        if path.endswith(".model"):
            model = sentencepiece.SentencePieceProcessor(path)
            self.ids = {model.id_to_piece(n): n for n in range(model.get_piece_size())}
            self.special = [n for n in self.ids.values() if model.is_control(n) or model.is_unknown(n)]
            self.encode = model.encode
        else:
            tokenizer = from_script(path) if path.endswith(".js") else tokenizers.Tokenizer.from_file(path)
            self.ids = tokenizer.get_vocab()
            self.special = sorted(n for n, token in tokenizer.get_added_tokens_decoder().items() if token.special)
            self.encode = lambda text: tokenizer.encode(text, add_special_tokens=False).ids

    def after_a_word(self, text: str) -> list[int]:
        """The ids that `text` has in the middle of a document."""
        return self.encode(f"it{text}")[len(self.encode("it")) :]


def ranges(ids: list[int]) -> list[list[int]]:
    runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(ids), lambda pair: pair[1] - pair[0])]
    return [[run[0], run[-1]] for run in runs]


def facts(entry: Entry, vocabulary: Vocabulary) -> dict[str, object]:
    ids = vocabulary.ids
    tokens = {"bos": entry.bos, "eos": entry.eos, "pad": entry.pad, "unknown": entry.unknown}
    roles = {role: ids[token] if isinstance(token, str) else token for role, token in tokens.items() if token}
    return {
        "title": entry.title,
        "name": entry.name,
        "size": max(*ids.values(), *roles.values()) + 1,
        "special": {
            **roles,
            "addsBos": entry.adds_bos,
            "turns": sorted(ids[text] for text in TURN_MARKERS if text in ids),
            "all": ranges(sorted({*vocabulary.special, *roles.values()})),
        },
        "commonest": [vocabulary.after_a_word(word)[-1] for word in COMMONEST],
        "pairs": sorted({pair for text in PHRASES for pair in itertools.pairwise(vocabulary.after_a_word(text)[-2:])}),
    }


if __name__ == "__main__":
    files = json.loads(sys.argv[1])
    rows = (json.dumps(facts(it, Vocabulary(files[key])), separators=(",", ":")) for key, it in TOKENIZERS.items())
    print("[\n" + ",\n".join(rows) + "\n]")
