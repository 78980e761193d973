"""Writes a compressed copy of each file of a folder."""

import shutil
import sys
from pathlib import Path

import pyarrow as pa

CODECS = {"gz": "gzip", "zst": "zstd"}


def main(source: Path, suffix: str, out: Path) -> None:
    out.mkdir()
    for path in source.iterdir():
        with path.open("rb") as plain, pa.CompressedOutputStream(out / f"{path.name}.{suffix}", CODECS[suffix]) as copy:
            shutil.copyfileobj(plain, copy, 1 << 20)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
