// Between places in shards and positions in the dataset's one stream.
import type { Finding, ShardInfo } from "../../main/contract/index.ts";

/** Index of the shard that holds the token at `at`, or -1. */
export function shardAt(shards: readonly ShardInfo[], at: number): number {
  let [low, high] = [0, shards.length - 1];
  while (low <= high) {
    const middle = (low + high) >>> 1;
    const shard = shards[middle];
    if (!shard || at < shard.start) high = middle - 1;
    else if (at >= shard.start + shard.tokens) low = middle + 1;
    else return middle;
  }
  return -1;
}

/** The nearest token that exists: a truncation points just past its shard's last. Null when there is none to show. */
export function findingPosition(shards: readonly ShardInfo[], finding: Finding): number | null {
  const shard = finding.shard === null ? undefined : shards[finding.shard];
  if (!shard || shard.tokens === 0) return null;
  return shard.start + Math.min(finding.tokenOffset ?? 0, shard.tokens - 1);
}
