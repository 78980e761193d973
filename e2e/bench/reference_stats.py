"""Count GPT-2 shards as a notebook would: chunked bincount over a memory map, and finding the separators.

usage: reference_stats.py DIR [--count-only]

Prints JSON with the field names of `shardscope stats`.
"""

import json
import sys
from pathlib import Path

import numpy as np

SEPARATOR = 50256
# Small enough that bincount's copy as 64-bit integers stays in the processor's cache.
CHUNK = 1 << 20
TOP = 20


def main(folder: Path, find_separators: bool) -> None:
    counts = np.zeros(1 << 16, np.int64)
    documents = 0
    for path in sorted(folder.glob("*.bin")):
        ids = np.asarray(np.memmap(path, "<u2", "r", offset=1024))
        for start in range(0, len(ids), CHUNK):
            chunk = ids[start : start + CHUNK]
            counts += np.bincount(chunk, minlength=len(counts))
            if find_separators:
                documents += len(np.flatnonzero(chunk == SEPARATOR))
    shares = counts[counts > 0] / counts.sum()
    top = np.argsort(-counts, kind="stable")[:TOP]
    answer = {
        "tokens": int(counts.sum()),
        "documents": documents if find_separators else None,
        "distinctTokens": len(shares),
        "entropyBits": float(-(shares * np.log2(shares)).sum()),
        "topTokens": [{"id": int(number), "count": int(counts[number])} for number in top],
    }
    print(json.dumps(answer))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), "--count-only" not in sys.argv)
