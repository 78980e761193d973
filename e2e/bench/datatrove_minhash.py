"""datatrove's four stages of MinHash deduplication, with its defaults, on every core. Prints how many it removed.

usage: datatrove_minhash.py CORPUS.jsonl SCRATCH
"""

import json
import os
import sys
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter


def main(corpus: str, scratch: str) -> None:
    cores, lines = os.cpu_count() or 1, Path(corpus).read_bytes().splitlines(keepends=True)
    text, signatures, buckets, clusters, kept = (f"{scratch}/{name}" for name in ("text", "1", "2", "3", "kept"))
    # A task reads whole files.
    Path(text).mkdir(parents=True)
    for core in range(cores):
        Path(text, f"{core}.jsonl").write_bytes(b"".join(lines[core::cores]))
    stages = [
        ([JsonlReader(text), minhash.MinhashDedupSignature(signatures)], cores),
        ([minhash.MinhashDedupBuckets(signatures, buckets)], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(buckets, clusters)], 1),
        ([JsonlReader(text), minhash.MinhashDedupFilter(clusters), JsonlWriter(kept, compression=None)], cores),
    ]
    for number, (pipeline, tasks) in enumerate(stages):
        LocalPipelineExecutor(pipeline, tasks=tasks, workers=cores, logging_dir=f"{scratch}/logs/{number}").run()
    left = sum(len(path.read_bytes().splitlines()) for path in Path(kept).iterdir())
    print(json.dumps({"removed": len(lines) - left}))


if __name__ == "__main__":
    main(*sys.argv[1:])
