"""Writes the same token ids with each container's maker: containers.py FOLDER. Prints what each file holds."""

import json
import sys
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

folder = Path(sys.argv[1])
random = np.random.default_rng(7)
lengths = [1, 255, 256, 70_000, *random.integers(1, 400, 300)]
DOCUMENTS = [random.integers(0, 50_257, length).tolist() for length in lengths]
PACKED = random.integers(0, 50_257, (40, 512)).tolist()
WITH_EMPTY = [[], *DOCUMENTS[:50], [], [], *DOCUMENTS[50:], []]
# One row group of several million ids, as pyarrow writes a table unless it is told otherwise.
LARGE = [random.integers(0, 50_257, length).tolist() for length in random.integers(1, 4000, 1300)]
cases = []


def case(name: str, rows: list[list[int]], dtype: str, **more: object) -> str:
    np.array([token for row in rows for token in row], "<u4").tofile(folder / f"{name}.ids")
    cases.append({"name": name, "dtype": dtype, "lengths": [len(row) for row in rows], **more})
    return str(folder / name)


def mds(name: str, rows: list[list[int]], encoding: str, dtype: str, text: bool = False, **options: object) -> None:
    # It brings in the stand-in for PyTorch, which `datasets` cannot work with. So MDS and LitData come last.
    from streaming.base.format.mds.writer import MDSWriter

    columns = {"tokens": encoding, "number": "int"} | ({"text": "str"} if text else {})
    columns |= {"loss_mask": "ndarray:uint8"} if text else {}
    trained = sum(sum(token % 2 for token in row) for row in rows) if text else None
    out = case(name, rows, dtype, format="mds", packed=rows is PACKED, hashed="hashes" in options, trained=trained)
    with MDSWriter(out=out, columns=columns, size_limit=1 << 16, **options) as writer:
        for number, row in enumerate(rows):
            ids = np.array(row, dtype)
            others = {"number": number, "text": "é" * number, "loss_mask": (ids % 2).astype("uint8")}
            writer.write({"tokens": ids.tobytes() if encoding == "bytes" else ids} | others)


def litdata(name: str, rows: list[list[int]], dtype: str, tokens_loader: bool = True, **options: object) -> None:
    from litdata.streaming.item_loader import TokensLoader
    from litdata.streaming.writer import BinaryWriter

    out = case(name, rows, dtype, format="litdata", packed=rows is PACKED)
    Path(out).mkdir()
    writer = BinaryWriter(out, chunk_bytes=1 << 17, item_loader=TokensLoader() if tokens_loader else None, **options)
    for number, row in enumerate(rows):
        writer[number] = np.array(row, dtype)
    writer.done()
    writer.merge()


def table(rows: list[list[int]], kind: pa.DataType) -> pa.Table:
    texts = pa.array([f"row {number}" for number in range(len(rows))])
    return pa.table({"text": texts, "source": texts.dictionary_encode(), "input_ids": pa.array(rows, kind)})


def parquet(name: str, rows: list[list[int]], kind: pa.DataType, **options: object) -> None:
    path = case(name, rows, str(kind.value_type), format="parquet", packed=rows is PACKED)
    pq.write_table(table(rows, kind), path, **options)


def arrow(name: str, rows: list[list[int]], kind: pa.DataType, is_file: bool, compression: str | None = None) -> None:
    path, whole = case(name, rows, str(kind.value_type), format="arrow", packed=rows is PACKED), table(rows, kind)
    create = pa.ipc.new_file if is_file else pa.ipc.new_stream
    with create(path, whole.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(whole, max_chunksize=None if rows is LARGE else 33)


parquet("list.parquet", WITH_EMPTY, pa.list_(pa.int32()), row_group_size=40)
parquet("large-list.parquet", DOCUMENTS, pa.large_list(pa.int64()), compression="zstd", data_page_version="2.0")
parquet("fixed.parquet", PACKED, pa.list_(pa.uint16(), 512), compression="gzip", write_page_checksum=True)
parquet("bare.parquet", WITH_EMPTY, pa.list_(pa.uint32()), write_statistics=False, use_compliant_nested_type=False)
parquet("bytes.parquet", [[token % 128 for token in row] for row in DOCUMENTS], pa.list_(pa.int8()))
parquet("one-group.parquet", LARGE, pa.list_(pa.int32()))
arrow("stream.arrow", WITH_EMPTY, pa.list_(pa.int32()), is_file=False)
arrow("lz4.feather", DOCUMENTS, pa.large_list(pa.uint64()), is_file=True, compression="lz4")
arrow("zstd.arrow", PACKED, pa.list_(pa.uint16(), 512), is_file=False, compression="zstd")
arrow("one-batch.arrow", LARGE, pa.list_(pa.int32()), is_file=True)

datasets.disable_progress_bars()
splits = {"validation": DOCUMENTS[:20], "train": DOCUMENTS[20:]}
saved = datasets.DatasetDict(
    {
        split: datasets.Dataset.from_dict({"input_ids": rows, "attention_mask": [[1] * len(row) for row in rows]})
        for split, rows in splits.items()
    }
)
saved.save_to_disk(
    case("saved", DOCUMENTS, "int32", format="arrow", packed=False), num_shards={"validation": 1, "train": 3}
)
saved["train"].to_parquet(case("hub.parquet", splits["train"], "int32", format="parquet", packed=False), batch_size=100)
saved["train"].to_json(case("ids.json", splits["train"], "int32", format="jsonl", packed=False))
table(WITH_EMPTY, pa.list_(pa.int32())).to_pandas().to_json(
    case("ids.jsonl", WITH_EMPTY, "int32", format="jsonl", packed=False), orient="records", lines=True
)

litdata("litgpt", DOCUMENTS, "int32")
litdata("litdata-zstd", PACKED, "uint16", compression="zstd", compression_level="chunk")
litdata("litdata-items", DOCUMENTS, "int64", tokens_loader=False)
mds("foundry", PACKED, "ndarray:int32", "int32", compression="zstd", hashes=["sha1"])
mds("foundry-bytes", PACKED, "bytes", "int64")
mds("fixed", PACKED, "ndarray:uint16:512", "uint16", text=True)
mds("documents", DOCUMENTS, "ndarray:int32", "int32", compression="zstd:7")
mds("untyped", DOCUMENTS, "ndarray", "uint32", text=True, compression="gz")
mds("narrow-bytes", DOCUMENTS[1:], "bytes", "uint16", text=True)
for algorithm in ["md5", "sha256", "xxh32", "xxh64", "xxh128", "xxh3_64", "xxh3_128"]:
    mds(algorithm, PACKED, "ndarray:int32", "int32", hashes=[algorithm])

print(json.dumps(cases))
