"""Build the benchmark corpus: real prose, code and 20+ languages, from Debian's packages.

usage: make_corpus.py DIR      (on Debian 12, whose package names these are; root is not needed)

Writes the same documents as DIR/mixed.jsonl, DIR/parquet/mixed/part-N.parquet (snappy) and
DIR/mixed.txt (separated by <|endoftext|>), and the Polish ones alone as DIR/polish.jsonl.
No document appears twice: repeated text flatters any tokenizer that caches.
"""

import gzip
import html
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

PACKAGES = [
    "dict-gcide",
    "linux-doc-6.1",
    "python3.11-doc",
    "debian-handbook",
    "golang-1.19-src",
    "manpages-pl",
    "fortunes-pl",
    "libreoffice-help-pl",
]
MAX_DOCUMENT_LENGTH = 300_000  # characters; longer files here are generated tables
PARTS = 4


def read(path: Path) -> str:
    data = path.read_bytes()
    if path.suffix in (".gz", ".dz"):
        data = gzip.decompress(data)
    return data.decode("utf-8", "ignore")


def files(root: Path, pattern: str) -> list[Path]:
    return sorted(p for p in root.glob(pattern) if p.is_file() and not p.is_symlink())


def unseen_paragraphs(page: str, seen: set[str]) -> str:
    """The page's text, less the paragraphs an earlier page had (untranslated ones recur)."""
    blocks = re.split(r"</(?:p|div|h\d|li|pre)>", page)
    texts = (" ".join(html.unescape(re.sub(r"<[^>]+>", "", b)).split()) for b in blocks)
    fresh = [t for t in dict.fromkeys(texts) if t and t not in seen]
    seen.update(fresh)
    return "\n\n".join(fresh)


def documents(root: Path) -> Iterator[tuple[str, str]]:
    entries = read(root / "usr/share/dictd/gcide.dict.dz").split("\n\n")
    for start in range(0, len(entries), 25):
        yield "english", "\n\n".join(entries[start : start + 25])
    for path in files(root, "usr/share/doc/*/html/_sources/**/*.txt"):
        yield "manuals", read(path)
    for path in files(root, "usr/share/go-1.19/src/**/*.go")[::2]:
        yield "code", read(path)
    seen: set[str] = set()
    for path in files(root, "usr/share/doc/debian-handbook/html/*/*.html"):
        yield "polish" if path.parent.name == "pl-PL" else "multilingual", unseen_paragraphs(read(path), seen)
    for path in files(root, "usr/share/libreoffice/help/pl/**/*.html"):
        yield "polish", unseen_paragraphs(read(path), seen)
    for path in files(root, "usr/share/man/pl/*/*.gz"):
        yield "polish", read(path)
    for path in files(root, "usr/share/games/fortunes/pl/*"):
        if not path.suffix:
            yield "polish", read(path)


def unpack_packages(scratch: Path) -> Path:
    """Uses package lists of its own, so the system's may be stale or read-only and are left as they are."""
    (scratch / "lists/partial").mkdir(parents=True)
    settings = [f"Dir::State::Lists={scratch}/lists", f"Dir::Cache={scratch}/cache", "APT::Sandbox::User=root"]
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
    root = scratch / "root"
    try:
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", *PACKAGES], cwd=scratch, check=True)
        for deb in scratch.glob("*.deb"):
            subprocess.run(["dpkg", "-x", deb, root], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        sys.exit(f"Could not fetch the Debian packages that the corpus is made of: {error}")
    return root


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = unpack_packages(Path(scratch))
        source_of = {text: source for source, text in documents(root) if 0 < len(text) <= MAX_DOCUMENT_LENGTH}
    rows = [{"source": source, "text": text} for text, source in source_of.items()]
    random.Random(0).shuffle(rows)

    (out / "parquet/mixed").mkdir(parents=True, exist_ok=True)
    for name, chosen in ("mixed", rows), ("polish", [r for r in rows if r["source"] == "polish"]):
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in chosen)
        (out / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    (out / "mixed.txt").write_bytes("<|endoftext|>".join(row["text"] for row in rows).encode())
    per_part = -(-len(rows) // PARTS)
    for part in range(PARTS):
        table = pa.Table.from_pylist(rows[part * per_part : (part + 1) * per_part])
        pq.write_table(table, out / f"parquet/mixed/part-{part}.parquet", row_group_size=1000)

    for source in sorted(set(source_of.values())):
        sizes = [len(row["text"].encode()) for row in rows if row["source"] == source]
        print(f"{source:13}{len(sizes):7,} documents {sum(sizes) / 1e6:7.1f} MB")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
