"""Writes a copy of each file of a folder of JSONL in another form: gz, zst, parquet, csv, or json for one array."""

import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

CODECS = {"gz": "gzip", "zst": "zstd"}
TABLE_WRITERS = {"parquet": pa.parquet.write_table, "csv": pa.csv.write_csv}


def convert(path: Path, form: str, out: Path) -> None:
    if form in CODECS:
        with path.open("rb") as plain, pa.CompressedOutputStream(out / f"{path.name}.{form}", CODECS[form]) as copy:
            shutil.copyfileobj(plain, copy, 1 << 20)
    elif form in TABLE_WRITERS:
        TABLE_WRITERS[form](pa.json.read_json(path), out / f"{path.stem}.{form}")
    else:
        (out / f"{path.stem}.json").write_bytes(b"[" + path.read_bytes().rstrip().replace(b"\n", b",\n") + b"]")


def main(source: Path, form: str, out: Path) -> None:
    out.mkdir()
    for path in source.iterdir():
        convert(path, form, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
