// The text at a finding, for the window and the report.
import type { Finding, Piece, Place, ShardInfo, TokenWindow } from "../contract/index.ts";
import { visible } from "./wording.ts";

const CONTEXT_TOKENS = 12;
const MAX_TOKENS = 48;

/** Safe to show, and on one line. Ids stand in for text when no tokenizer is known. */
export interface Excerpt {
  before: string;
  spot: string;
  after: string;
}

/** Null once the caller has dealt with the failure. */
export type ReadTokens = (at: number, count: number) => Promise<TokenWindow | null>;

/** Where a finding points, and then the other place with the same tokens. */
export function placesOf({ file, shard, tokenOffset, position, other }: Finding): Place[] {
  if (file === null || shard === null || tokenOffset === null || position === null) return [];
  return [{ file, shard, tokenOffset, position }, ...(other ? [other] : [])];
}

function spelled({ kind, text }: Piece): string {
  if (kind === "unknown") return `‹id ${text}›`;
  return kind === "invalid" ? `‹${text}›` : visible(text).replaceAll("\n", "↵").replaceAll("\t", "→");
}

/** It never reaches into another shard. Null when there is nothing to quote. */
export async function readExcerpt(
  read: ReadTokens,
  shards: readonly ShardInfo[],
  place: Pick<Place, "shard" | "position">,
  tokens: number | null,
): Promise<Excerpt | null> {
  const shard = shards[place.shard];
  if (!shard?.tokens) return null;
  const [start, length, shardEnd] = [place.position, tokens ?? 1, shard.start + shard.tokens];
  const from = Math.max(shard.start, start - CONTEXT_TOKENS);
  const to = Math.min(shardEnd, start + (length > MAX_TOKENS ? MAX_TOKENS : length + CONTEXT_TOKENS));
  const window = await read(from, to - from);
  if (!window) return null;
  const parts =
    window.pieces.length > 0
      ? window.pieces.map((piece) => ({ at: piece.at, text: spelled(piece) }))
      : window.ids.map((id, index) => ({ at: from + index, text: `${id} ` }));
  const between = (first: number, end: number): string =>
    parts.flatMap(({ at, text }) => (at >= first && at < end ? text : [])).join("");
  return {
    before: (from > shard.start ? "…" : "") + between(from, start),
    spot: between(start, start + length),
    after: between(start + length, to) + (to < shardEnd ? "…" : ""),
  };
}
