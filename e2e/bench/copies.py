"""The cleaning suite's peer, its test data and its judge. Shards are llm.c's, under GPT-2.

usage: copies.py peer SHARDS                   counts near-duplicates with NumPy and rensa
       copies.py plant OUT JSONL...            writes copies of some documents, with 1% of their words changed
       copies.py judge SHARDS FLAGGED VOCAB    prints the exact Jaccard similarity of each flagged pair
       copies.py write OUT COUNT mixed|copies|variants
"""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np

SEPARATOR, SHINGLE, HEADER_BYTES = 50256, 5, 1024
PLANTED, MIN_WORDS = 1000, 100
SHORT_DOCUMENT, SHARD_DOCUMENTS = 24, 2_000_000


def shards(folder: str) -> list[np.ndarray]:
    return [np.fromfile(path, "<u2", offset=HEADER_BYTES) for path in sorted(Path(folder).glob("*.bin"))]


def peer(folder: str) -> None:
    from rensa import RMinHash, RMinHashLSH

    index, seen, flagged = RMinHashLSH(0.8, 96, 16), 0, 0
    for shard in shards(folder):
        starts = np.append(np.flatnonzero(shard == SEPARATOR), len(shard))
        # Batches of about a million tokens stay in the processor's cache.
        cuts = np.unique(np.append(np.searchsorted(starts, np.arange(0, len(shard), 1 << 20)), len(starts) - 1))
        for first, last in zip(cuts, cuts[1:], strict=False):
            ids = np.pad(shard[starts[first] : starts[last]], (0, SHINGLE - 1)).astype("u8")
            hashes = ids[: 1 - SHINGLE].copy()
            for shift in range(1, SHINGLE):
                hashes *= np.uint64(0x9E3779B97F4A7C15)
                hashes += ids[shift : shift + len(hashes)]
            offsets = (starts[first : last + 1] - starts[first]).astype("u8")
            matrix = RMinHash.digest_matrix_from_flat_token_hashes(hashes, offsets, 96, 1)
            flagged += sum(index.insert_matrix_and_query_duplicate_flags(matrix, seen))
            seen += int(last - first)
    print(json.dumps({"count": flagged, "total": seen}))


def plant(out: str, *inputs: str) -> None:
    chance = random.Random(16)
    lines = [line for path in inputs for line in Path(path).read_bytes().splitlines()]
    texts = (json.loads(line)["text"] for line in chance.sample(lines, len(lines)))
    with Path(out).open("w", encoding="utf8") as file:
        for _, text in zip(range(PLANTED), (text for text in texts if len(text.split()) >= MIN_WORDS), strict=False):
            parts = re.split(r"(\S+)", text)
            words = range(1, len(parts), 2)
            for at in chance.sample(words, len(words) // 100):
                parts[at] = chance.choice(["lamp", "harbour", "keeper", "tide", "signal"])
            print(json.dumps({"text": "".join(parts)}), file=file)


def judge(folder: str, flagged: str, vocabulary: str) -> None:
    ids = np.concatenate(shards(folder))
    documents = np.split(ids, np.flatnonzero(ids == SEPARATOR)[1:])
    tokens = json.loads(Path(vocabulary).read_text("utf8"))["model"]["vocab"]
    # GPT-2 writes a space, a newline, a tab, a return and a form feed as these letters.
    skipped = {number for token, number in tokens.items() if not token.strip("ĠĊĉčČ")} | {SEPARATOR}

    def shingles(document: int) -> set[tuple[int, ...]]:
        kept = [token for token in documents[document].tolist() if token not in skipped]
        return {tuple(kept[at : at + SHINGLE]) for at in range(max(1, len(kept) - SHINGLE + 1))}

    rows = json.loads(Path(flagged).read_text("utf8"))["documents"]
    pairs = ((shingles(row["document"]), shingles(row["matches"])) for row in rows)
    print(json.dumps([len(first & second) / len(first | second) for first, second in pairs]))


def write(out: str, count: str, kind: str) -> None:
    """Of mixed documents, a tenth are exact copies and a tenth differ from another in their last token."""
    chance = np.random.default_rng(16)
    Path(out).mkdir()
    for number, first in enumerate(range(0, int(count), SHARD_DOCUMENTS)):
        rows = chance.integers(1000, 50_000, (min(SHARD_DOCUMENTS, int(count) - first), SHORT_DOCUMENT), "<u2")
        if kind == "mixed":
            rows[5::10], rows[9::10, :-1] = rows[::10], rows[1::10, :-1]
        else:
            rows[:, : None if kind == "copies" else -1] = rows[0, : None if kind == "copies" else -1]
        rows[:, 0] = SEPARATOR
        header = np.zeros(HEADER_BYTES // 4, "<i4")
        header[:3] = 20240520, 1, rows.size
        Path(out, f"a_train_{number:06}.bin").write_bytes(header.tobytes() + rows.tobytes())


if __name__ == "__main__":
    {"peer": peer, "plant": plant, "judge": judge, "write": write}[sys.argv[1]](*sys.argv[2:])
