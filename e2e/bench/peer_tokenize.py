"""A corpus to token ids synced on disk, by another tokenizer's fastest documented route.

It writes the least that holds the answer: the ids of all documents, and each document's length. Separators, shards,
checksums and crash safety are left to Shardscope alone. It also notes how long reading and encoding took.
"""

import argparse
import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

MARKER = "<|endoftext|>"
BATCH = 2000
# The ids of some documents, and their lengths.
Encoded = tuple[np.ndarray, np.ndarray]
Encoder = Callable[[list[Path]], Iterator[Encoded]]


def texts(path: Path) -> Iterator[str]:
    if path.suffix == ".parquet":
        import pyarrow.parquet as pq

        for batch in pq.ParquetFile(path).iter_batches(BATCH, columns=["text"]):
            yield from batch.column(0).to_pylist()
    elif path.suffix == ".jsonl":
        with path.open("rb") as lines:
            yield from (json.loads(line)["text"] for line in lines)
    else:
        yield from path.read_bytes().decode().split(MARKER)


def batches(paths: list[Path]) -> Iterator[list[str]]:
    documents = (text for path in paths for text in texts(path) if text)
    while batch := list(islice(documents, BATCH)):
        yield batch


def in_batches(encode: Callable[[list[str]], list[list[int]] | list[np.ndarray]]) -> Encoder:
    def encoded(paths: list[Path]) -> Iterator[Encoded]:
        for rows in map(encode, batches(paths)):
            lengths = np.fromiter(map(len, rows), np.int64, len(rows))
            if isinstance(rows[0], np.ndarray):
                yield np.concatenate(rows), lengths
            else:
                yield np.fromiter(chain.from_iterable(rows), np.uint32, lengths.sum()), lengths

    return encoded


def load_gigatoken(file: Path) -> Encoder:
    import gigatoken

    tokenizer = gigatoken.Tokenizer(file)
    sources = {".parquet": gigatoken.ParquetFileSource, ".jsonl": gigatoken.JsonlFileSource}

    def encoded(paths: list[Path]) -> Iterator[Encoded]:
        suffix = Path(paths[0].name.removesuffix(".gz").removesuffix(".zst")).suffix
        source = sources.get(suffix, lambda paths: gigatoken.TextFileSource(paths, separator=MARKER))
        layout = tokenizer.encode_files(source(paths)).layout
        yield layout.content.data, np.diff(layout.offsets.data)

    return encoded


def load_tokenizers(file: Path) -> Encoder:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    if hasattr(tokenizer, "compile"):  # 1.0
        encode = partial(tokenizer.compile().encode_batch, add_special_tokens=False, encode_special_tokens=True)
        return in_batches(lambda batch: [np.from_dlpack(encoding.ids_dlpack) for encoding in encode(batch)])
    tokenizer.encode_special_tokens = True
    encode = partial(tokenizer.encode_batch_fast, add_special_tokens=False)
    return in_batches(lambda batch: [encoding.ids for encoding in encode(batch)])


def load_snaptokens(file: Path) -> Encoder:
    from snaptokens import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))

    def encoded(paths: list[Path]) -> Iterator[Encoded]:
        for ids, offsets in map(tokenizer.encode_batch_flat, batches(paths)):
            yield np.frombuffer(ids, np.uint32), np.diff(np.frombuffer(offsets, np.uint64))

    return encoded


def load_tiktoken(file: Path) -> Encoder:
    """Its own encodings are downloads, so the ranks come from GPT-2's tokenizer.json, whose ids they are."""
    import tiktoken
    from tiktoken_ext.openai_public import r50k_pat_str

    settings = json.loads(file.read_bytes())
    shown = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    hidden = [byte for byte in range(256) if byte not in shown]
    to_latin1 = {256 + index: byte for index, byte in enumerate(hidden)}
    added = {token["content"] for token in settings["added_tokens"]}
    vocabulary = settings["model"]["vocab"].items()
    ranks = {token.translate(to_latin1).encode("latin1"): id for token, id in vocabulary if token not in added}
    encoding = tiktoken.Encoding(file.stem, pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    return in_batches(lambda batch: encoding.encode_ordinary_batch(batch, num_threads=os.cpu_count()))


def load_longest_match(file: Path) -> Encoder:
    """The plain loop, for a JSON list of tokens whose first is the unknown one."""
    ids = {token: id for id, token in enumerate(json.loads(file.read_bytes()))}
    longest = max(map(len, ids))

    def encode(text: str) -> list[int]:
        found, at = [], 0
        while at < len(text):
            length = min(longest, len(text) - at)
            while length > 1 and text[at : at + length] not in ids:
                length -= 1
            found.append(ids.get(text[at : at + length], 0))
            at += length
        return found

    return in_batches(lambda batch: list(map(encode, batch)))


PEERS = {
    "gigatoken": load_gigatoken,
    "tokenizers": load_tokenizers,
    "snaptokens": load_snaptokens,
    "tiktoken": load_tiktoken,
    "longest-match": load_longest_match,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("input", type=Path, help="a .txt, .jsonl or .parquet file, or a folder of the last two")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--tokenizer", type=Path, required=True)
    parser.add_argument("--dtype", choices=["uint16", "uint32"], required=True)
    args = parser.parse_args()

    encoded = PEERS[args.peer](args.tokenizer)
    paths = sorted([*args.input.rglob("*.parquet"), *args.input.rglob("*.jsonl*")], key=str) or [args.input]
    args.out.mkdir()
    started, writing = time.perf_counter(), 0.0
    with (args.out / "ids").open("wb") as ids_file, (args.out / "lengths").open("wb") as lengths_file:
        for ids, lengths in encoded(paths):
            before = time.perf_counter()
            ids_file.write(ids.astype(args.dtype, copy=False))
            lengths_file.write(lengths[lengths > 0].astype(np.uint32))
            writing += time.perf_counter() - before
        (args.out / "encoding-seconds").write_text(str(time.perf_counter() - started - writing))
        for file in ids_file, lengths_file:
            file.flush()
            os.fsync(file.fileno())


if __name__ == "__main__":
    main()
