import type { ShardInfo, Split } from "../contract/index.ts";

export const SPLIT_NAMES: Record<Split, string> = { train: "Train", val: "Validation" };

export interface SplitSize {
  /** Indexes into the dataset's shards. */
  shards: number[];
  tokens: number;
}

/** A shard whose name gives no split counts as train. */
export function splitsOf(shards: readonly ShardInfo[]): Record<Split, SplitSize> {
  const splits: Record<Split, SplitSize> = { train: { shards: [], tokens: 0 }, val: { shards: [], tokens: 0 } };
  shards.forEach(({ split, tokens }, index) => {
    const size = splits[split ?? "train"];
    size.shards.push(index);
    size.tokens += tokens;
  });
  return splits;
}
