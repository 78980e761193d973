"""Build Megatron Core's indexes from nothing, and read one step: megatron_indexes.py PREFIX SEQ_LEN ROWS STEPS STEP DIR

DIR gets the index files, the seconds that building them took, and the step's input ids as JSON.
"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder
from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig


def main(prefix: str, seq_len: int, rows: int, steps: int, step: int, out: Path) -> None:
    config = GPTDatasetConfig(
        random_seed=1234,
        sequence_length=seq_len,
        blend_per_split=[([prefix], None), None, None],
        path_to_cache=str(out),
        tokenizer=SimpleNamespace(vocab_size=50257, eod=50256, unique_identifiers={"class": "GPT2BPETokenizer"}),
        reset_position_ids=False,
        reset_attention_mask=False,
        eod_mask_loss=False,
    )
    started = time.perf_counter()
    train = BlendedMegatronDatasetBuilder(GPTDataset, [steps * rows, 0, 0], lambda: True, config).build()[0]
    (out / "seconds").write_text(str(time.perf_counter() - started))
    samples = [train._query_document_sample_shuffle_indices(item)[0] for item in range((step - 1) * rows, step * rows)]
    (out / "rows.json").write_text(json.dumps([sample[:-1].tolist() for sample in samples]))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:6]), Path(sys.argv[6]))
