"""Runs a trainer's own data loader: loader_batches.py TRAINER SETTINGS, with the settings as JSON.

Prints the input ids of a whole run, by step, rank, micro-step and row. Samples are taken as NumPy arrays, just before
the loader would wrap them in tensors.
"""

import json
import logging
import sys
from types import SimpleNamespace

import numpy as np


def megatron(run: SimpleNamespace) -> dict:
    from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig

    def inputs(dataset: GPTDataset, index: int) -> dict:
        return {"tokens": dataset._query_document_sample_shuffle_indices(index)[0][:-1]}

    GPTDataset.__getitem__ = inputs

    # The dataset says only in its log whether it shuffled the last epoch on its own.
    messages = []
    log = logging.getLogger(GPTDataset.__module__)
    log.setLevel(logging.DEBUG)
    log.addFilter(lambda record: messages.append(record.getMessage()))

    blend = ([path.removesuffix(".idx") for path in run.paths], getattr(run, "weights", None))
    has_split = hasattr(run, "dataSplit")
    config = GPTDatasetConfig(
        random_seed=run.seed,
        sequence_length=run.seqLen,
        path_to_cache=getattr(run, "dataCache", None),
        tokenizer=SimpleNamespace(vocab_size=50257, eod=50256, unique_identifiers={"class": "GPT2BPETokenizer"}),
        reset_position_ids=False,
        reset_attention_mask=False,
        eod_mask_loss=False,
        **({"blend": blend, "split": run.dataSplit} if has_split else {"blend_per_split": [blend, None, None]}),
    )
    shape = (run.gradAccum, run.worldSize, run.microBatch)
    batch = int(np.prod(shape))
    sizes = [run.trainIters * batch, batch, batch]
    train = BlendedMegatronDatasetBuilder(GPTDataset, sizes, lambda: True, config).build()[0]

    # The package lacks the sampler that deals samples to ranks. e2e/cli/loader-vectors.json has the real one's order.
    steps = min(run.trainIters, len(train) // batch)
    samples = np.array([train[index]["tokens"] for index in range(steps * batch)])
    return {
        "steps": samples.reshape(steps, *shape, run.seqLen).swapaxes(1, 2).tolist(),
        "separatesLastEpoch": next((line.endswith("True") for line in messages if "separate_final" in line), None),
    }


def olmo_core(run: SimpleNamespace) -> dict:
    from olmo_core.data import numpy_dataset
    from olmo_core.data.data_loader import NumpyFSLDataLoader
    from olmo_core.data.utils import load_array_slice

    numpy_dataset.load_array_slice_into_tensor = load_array_slice
    dataset = numpy_dataset.NumpyFSLDataset(
        *run.paths,
        sequence_length=run.seqLen,
        max_target_sequence_length=getattr(run, "set", {}).get("max_target_sequence_length"),
        pad_token_id=50256,
        eos_token_id=50256,
        vocab_size=50257,
    )

    def batches_of(rank: int) -> list:
        loader = NumpyFSLDataLoader.wrap_numpy_dataset(
            dataset,
            global_batch_size=run.worldSize * run.gradAccum * run.microBatch * run.seqLen,
            collator=lambda instances: [instance["input_ids"] for instance in instances],
            seed=run.seed,
            dp_world_size=run.worldSize,
            dp_rank=rank,
        )
        batches = []
        while len(batches) < run.trainIters:
            loader.reshuffle(in_memory=True)
            batches += [loader[index] for index in range(len(loader))]
        return batches[: run.trainIters]

    ranks = np.array([batches_of(rank) for rank in range(run.worldSize)])
    shape = (run.worldSize, run.trainIters, run.gradAccum, run.microBatch, run.seqLen)
    return {"steps": ranks.reshape(shape).swapaxes(0, 1).tolist()}


if __name__ == "__main__":
    loader = {"megatron": megatron, "olmo-core": olmo_core}[sys.argv[1]]
    print(json.dumps(loader(SimpleNamespace(**json.loads(sys.argv[2])))))
