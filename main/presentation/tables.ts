// The tables that leave the program. The window's exports and the commands' output have the same columns.

import type { Comparison, VocabularyOptions, VocabularyPage } from "../contract/index.ts";
import type { DataTable } from "./csv.ts";

/** Which rows of the vocabulary, in which order. */
export type VocabularyQuery = Omit<VocabularyOptions, "dataset" | "offset" | "limit">;

export const WHOLE_VOCABULARY: VocabularyQuery = {
  filter: "",
  kind: null,
  ids: null,
  occurs: null,
  sort: "count",
  descending: true,
};

/** The most rows that the engine gives in one reply. */
export const MAX_ROWS = 65_536;

/** Joins pages up to `limit` rows. `fetch` rejects to give up. */
export async function collectVocabulary(
  fetch: (offset: number, limit: number) => Promise<VocabularyPage>,
  limit = Number.POSITIVE_INFINITY,
): Promise<VocabularyPage> {
  const whole = await fetch(0, Math.min(limit, MAX_ROWS));
  for (let offset = MAX_ROWS; offset < Math.min(limit, whole.total); offset += MAX_ROWS) {
    whole.rows = whole.rows.concat((await fetch(offset, Math.min(limit - offset, MAX_ROWS))).rows);
  }
  return whole;
}

export function vocabularyTable({ rows, tokens }: VocabularyPage) {
  return {
    columns: ["id", "text", "bytes", "kind", "count", "share"] as const,
    rows: rows.map((row) => ({ ...row, share: tokens > 0 ? row.count / tokens : 0 })),
  } satisfies DataTable;
}

export function comparisonTable({ differences, tokensA, tokensB }: Comparison) {
  return {
    columns: ["id", "text", "countA", "countB", "shareA", "shareB", "divergence", "idA", "idB"] as const,
    rows: differences.map((row) => ({ ...row, shareA: row.countA / tokensA, shareB: row.countB / tokensB })),
  } satisfies DataTable;
}
