"""Build a large dataset of distinct documents, each spliced from pieces of a small one's.

usage: splice_shards.py SOURCE TOKENIZER_JSON TOKENS DIR

SOURCE holds GPT-2 shards. DIR gets ten train shards and a validation shard of 0.5%, TOKENS in all.
"""

import json
import sys
from pathlib import Path

import numpy as np

SEPARATOR = 50256
HEADER_BYTES = 1024
TRAIN_SHARDS = 10
PIECES_A_DOCUMENT = (3, 13)
WORDS_A_PIECE = (8, 128)
BATCH = 4096
# Validation is spliced from documents of its own. Otherwise all of it would have leaked into train.
HOLD_OUT_EVERY = 50


class Splicer:
    def __init__(self, source: Path, tokenizer: Path) -> None:
        shards = sorted(source.glob("*.bin"))
        self.ids = np.concatenate([np.fromfile(path, "<u2", offset=HEADER_BYTES) for path in shards])
        vocabulary = json.loads(tokenizer.read_text("utf-8"))["model"]["vocab"]
        # A cut before a space or a newline never splits a character.
        opens_word = np.zeros(SEPARATOR + 1, bool)
        opens_word[[number for token, number in vocabulary.items() if token[0] in "ĠĊ"]] = True
        self.cuts = np.flatnonzero(opens_word[self.ids])
        self.document_at_cut = np.searchsorted(np.flatnonzero(self.ids == SEPARATOR), self.cuts)
        starts = np.arange(len(self.cuts) - WORDS_A_PIECE[1])
        held_out = self.document_at_cut[starts] % HOLD_OUT_EVERY == 0
        self.starts = {"val": starts[held_out], "train": starts[~held_out]}
        self.random = np.random.default_rng(0)

    def documents(self, split: str) -> np.ndarray:
        first = self.random.choice(self.starts[split], BATCH)
        last = first + self.random.integers(*WORDS_A_PIECE, BATCH)
        inside = self.document_at_cut[first] == self.document_at_cut[last]
        bounds = zip(self.cuts[first[inside]], self.cuts[last[inside]], strict=True)
        pieces = [self.ids[start:end] for start, end in bounds]
        parts = []
        while len(pieces) >= PIECES_A_DOCUMENT[1]:
            parts.append(np.array([SEPARATOR], "<u2"))
            parts.extend(pieces.pop() for _ in range(self.random.integers(*PIECES_A_DOCUMENT)))
        return np.concatenate(parts)

    def write(self, out: Path, split: str, number: int, tokens: int) -> None:
        header = np.zeros(HEADER_BYTES // 4, "<i4")
        header[:3] = 20240520, 1, tokens
        with (out / f"spliced_{split}_{number:06}.bin").open("wb") as file:
            header.tofile(file)
            while tokens > 0:
                batch = self.documents(split)[:tokens]
                batch.tofile(file)
                tokens -= len(batch)


def main(source: Path, tokenizer: Path, tokens: int, out: Path) -> None:
    splicer = Splicer(source, tokenizer)
    train = (tokens - tokens // 200) // TRAIN_SHARDS
    out.mkdir(parents=True)
    splicer.write(out, "val", 0, tokens - train * TRAIN_SHARDS)
    for number in range(TRAIN_SHARDS):
        splicer.write(out, "train", number, train)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
