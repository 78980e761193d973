"""Writes columnar corpora that must be refused, with pyarrow: make_bad_corpora.py FOLDER."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

folder = Path(sys.argv[1])
turns = [[{"role": "user", "content": f"What is {n} and {n}?"}] for n in range(9)]
chat = pa.table({"id": [f"c-{n}" for n in range(9)], "meta": [{"turns": 1}] * 9, "messages": turns})
pq.write_table(chat, folder / "chat.parquet")
with pa.ipc.new_file(folder / "chat.arrow", chat.schema) as writer:
    writer.write_table(chat)

# 1.5 GB of text as one entry of a dictionary. Older writers do not state its size in the footer.
bomb = pa.table({"text": pa.DictionaryArray.from_arrays([0] * 1000, ["word " * 300_000])})
pq.write_table(bomb, folder / "bomb.parquet", compression="zstd", dictionary_pagesize_limit=1 << 22)
with pa.ipc.new_file(folder / "bomb.arrow", bomb.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
    writer.write_table(bomb)
