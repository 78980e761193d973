"""Builds the large corpus: about 950 MB of unrepeated code and documentation, from Debian's Linux source.

usage: make_large_corpus.py DIR

Writes the documents as 16 files of JSONL in DIR/jsonl.
"""

import hashlib
import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

PACKAGE, PARTS, LARGEST_FILE = "linux-source-6.1", 16, 300_000  # larger files are generated tables


def documents() -> Iterator[str]:
    seen: set[bytes] = set()
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", PACKAGE], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True)
        with tarfile.open(Path(scratch) / f"usr/src/{PACKAGE}.tar.xz", "r|xz") as archive:
            for member in archive:
                if member.isfile() and 0 < member.size <= LARGEST_FILE:
                    content = archive.extractfile(member).read()
                    if (digest := hashlib.md5(content).digest()) not in seen and b"\0" not in content:
                        seen.add(digest)
                        yield content.decode("utf-8", "ignore")


def main(out: Path) -> None:
    lines = [json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n" for text in documents()]
    (out / "jsonl").mkdir(parents=True)
    for part in range(PARTS):
        data = b"".join(lines[part * len(lines) // PARTS : (part + 1) * len(lines) // PARTS])
        (out / "jsonl" / f"part-{part:02}.jsonl").write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
