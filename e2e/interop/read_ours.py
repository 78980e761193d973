"""Reads a folder of shards with the code of each format's makers: read_ours.py FORMAT FOLDER SEPARATOR.

Prints, for each shard, its type and its documents. A format without an index is cut where its separators are.
"""

import io
import json
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


def cut(ids: np.ndarray, ends: np.ndarray) -> dict:
    return {"dtype": ids.dtype.name, "documents": [part.tolist() for part in np.split(ids, ends) if part.size]}


def at_separators(ids: np.ndarray, after: int = 0) -> dict:
    return cut(ids, np.flatnonzero(ids == int(sys.argv[3])) + after)


def raw(folder: Path) -> dict:
    """As nanoGPT's train.py maps them, which knows only 16 bits."""
    dtype = json.loads((folder / "shardscope.json").read_text())["dtype"]
    return {file.name: at_separators(np.memmap(file, dtype, mode="r"), after=1) for file in folder.glob("*.bin")}


def npy(folder: Path) -> dict:
    """build-nanogpt takes every file that has a split in its name."""
    shards = {}
    for file in (file for file in folder.iterdir() if "train" in file.name or "val" in file.name):
        saved = io.BytesIO()
        np.save(saved, ids := np.load(file))
        shards[file.name] = at_separators(ids) | {"sameAsTheirs": saved.getvalue() == file.read_bytes()}
    return shards


def safetensors(folder: Path) -> dict:
    from safetensors.numpy import load_file

    return {file.name: at_separators(load_file(file)["tokens"]) for file in folder.glob("*.safetensors")}


def megatron(folder: Path) -> dict:
    from megatron.core.datasets.indexed_dataset import IndexedDataset, IndexedDatasetBuilder

    shards = {}
    for file in folder.glob("*.bin"):
        dataset = IndexedDataset(str(file.with_suffix("")))
        starts = dataset.document_indices.tolist()
        documents = [[int(id) for n in range(*span) for id in dataset[n]] for span in pairwise(starts)]
        with TemporaryDirectory() as scratch:
            builder = IndexedDatasetBuilder(f"{scratch}/a.bin", dataset.index.dtype)
            for document in documents:
                builder.add_document(document, [len(document)] if document else [])
            builder.finalize(f"{scratch}/a.idx")
            same = all(
                Path(scratch, f"a{end}").read_bytes() == file.with_suffix(end).read_bytes() for end in (".bin", ".idx")
            )
        shards[file.name] = {"dtype": np.dtype(dataset.index.dtype).name, "documents": documents, "sameAsTheirs": same}
    return shards


def datatrove(folder: Path) -> dict:
    from datatrove.io import get_datafolder
    from datatrove.pipeline.tokens.tokenizer import TokenizedFile
    from datatrove.utils.dataset import DatatroveFileDataset

    shards = {}
    for file in folder.glob("*.ds"):
        first, count, _ = Path(f"{file}.metadata").read_text().split("\n")
        tokenizer, width = first.split("|")
        # One window of the whole file. Positions come from the index, and start again with each document.
        window = DatatroveFileDataset(str(file), int(count) - 1, int(width), return_positions=True)[0]
        shard = cut(window["input_ids"].numpy().astype(f"u{width}"), np.flatnonzero(window["positions"] == 0))
        with TemporaryDirectory() as scratch:
            options = {"tokenizer_name_or_path": tokenizer, "save_final_metadata": True, "token_size": int(width)}
            theirs = TokenizedFile(get_datafolder(scratch), file.name, **options)
            for document in shard["documents"]:
                theirs.write(document, None)
            theirs.close()
            same = [path.read_bytes() == (folder / path.name).read_bytes() for path in Path(scratch).iterdir()]
        shards[file.name] = shard | {"tokenizer": tokenizer, "sameAsTheirs": same == [True] * 3}
    return shards


if __name__ == "__main__":
    readers = {reader.__name__: reader for reader in (raw, npy, safetensors, megatron, datatrove)}
    print(json.dumps(readers[sys.argv[1]](Path(sys.argv[2]))))
