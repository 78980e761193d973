"""Writes documents with each format maker's own writer: makers_write.py DOCUMENTS.json OUT."""

import json
import sys
from pathlib import Path

import numpy as np
from datatrove.pipeline.tokens.megatron_tokenizer import MegatronTokenizedFile
from datatrove.pipeline.tokens.tokenizer import TokenizedFile
from megatron.core.datasets.indexed_dataset import IndexedDatasetBuilder

documents = json.loads(Path(sys.argv[1]).read_text())
out = Path(sys.argv[2])


def folder(name: str) -> Path:
    (out / name).mkdir()
    return out / name


def megatron(name: str, dtype: type, multimodal: bool) -> None:
    prefix = folder(name) / "web_text_document"
    builder = IndexedDatasetBuilder(f"{prefix}.bin", dtype=dtype, multimodal=multimodal)
    for ids in documents:
        builder.add_document(ids, [3, len(ids) - 3], [0, 1] if multimodal else None)
    builder.finalize(f"{prefix}.idx")


def datatrove(name: str, width: int) -> None:
    file = TokenizedFile(
        str(folder(name)),
        "00000_unshuffled.ds",
        save_loss_metadata=True,
        tokenizer_name_or_path="gpt2",
        save_final_metadata=True,
        token_size=width,
    )
    for ids in documents:
        file.write(ids, np.ones(len(ids)))
    file.close()


def megatron_by_datatrove(name: str) -> None:
    file = MegatronTokenizedFile(str(folder(name)), "00000_tokens", token_size=2)
    for ids in documents:
        file.write(ids)
    file.close()


def olmo(name: str, dtype: type) -> None:
    from dolma.tokenizer.data_types import TokenizerOutput
    from dolma.tokenizer.memmap_writer import MemmapWriter

    with MemmapWriter(str(folder(name) / "part-0-00000"), np.dtype(dtype), max_tokens=1 << 22) as writer:
        for line, ids in enumerate(documents, 1):
            writer.write(TokenizerOutput.from_tokens(f'id "{line}",\nand more', "web.jsonl.gz", line, ids))


megatron("megatron-uint16", np.uint16, multimodal=False)
megatron("megatron-int32", np.int32, multimodal=True)
megatron_by_datatrove("megatron-uint16-datatrove")
datatrove("datatrove-uint16", 2)
datatrove("datatrove-uint32", 4)
# Dolma has no release for later versions.
if sys.version_info < (3, 13):
    olmo("olmo-uint16", np.uint16)
    olmo("olmo-uint32", np.uint32)
stream = np.concatenate(documents)
np.save(folder("npy-uint16") / "edufineweb_train_000001", stream.astype(np.uint16))
for dtype in ("uint16", "uint32", "int64"):
    stream.astype(dtype).tofile(folder(f"raw-{dtype}") / "train.bin")
