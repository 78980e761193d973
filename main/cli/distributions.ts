// The window's charts as tables, thinned to what a terminal shows at a glance. `--json` has every point.
import type { Bin, Distributions } from "../contract/index.ts";
import { KIND_NAMES, tokenName } from "../presentation/token-wording.ts";
import { exact, percent } from "../presentation/wording.ts";
import { style, table } from "./terminal.ts";

const MAX_LINES = 16;
const BAR_WIDTH = 30;

/** Groups neighbouring points, so that no more than `MAX_LINES` are left. */
function runs<T>(points: T[]): T[][] {
  const size = Math.ceil(points.length / MAX_LINES);
  return points.flatMap((_, index) => (index % size === 0 ? [points.slice(index, index + size)] : []));
}

export function barRows(
  bins: Bin[],
  range = (first: number, last: number) => `${exact(first)}-${exact(last)}`,
): string[][] {
  const merged = runs(bins).map((run) => ({
    range: range(run[0]?.first ?? 0, run.at(-1)?.last ?? 0),
    count: run.reduce((sum, { count }) => sum + count, 0),
  }));
  const max = Math.max(1, ...merged.map(({ count }) => count));
  return merged.map(({ range, count }) => [range, exact(count), "█".repeat(Math.ceil((count / max) * BAR_WIDTH))]);
}

function section(title: string, alignment: string, head: string[], rows: string[][]): string[] {
  return rows.length > 0 ? ["", style("bold", title), ...table(alignment, [head, ...rows])] : [];
}

export function describeDistributions({ tokens, ranks, byId, lengths, kinds, stream }: Distributions): string[] {
  const rankRows = [...new Set([...runs(ranks).flatMap((run) => run.slice(0, 1)), ...ranks.slice(-1)])].map((point) => [
    exact(point.rank),
    exact(point.count),
    percent(point.coverage),
    tokenName(point),
  ]);
  const kindRows = kinds.map((it) => [
    KIND_NAMES[it.kind],
    exact(it.tokens),
    percent(it.tokens / tokens),
    exact(it.distinct),
  ]);
  const streamRows = runs(stream).map((run) => [
    exact(run[0]?.at ?? 0),
    Math.min(...run.map(({ entropyBits }) => entropyBits)).toFixed(2),
    Math.max(...run.map(({ entropyBits }) => entropyBits)).toFixed(2),
    Math.max(...run.map(({ drift }) => drift)).toFixed(3),
  ]);
  return [
    ...section("Rank and coverage", "rrrl", ["rank", "count", "coverage", "token"], rankRows),
    ...section("Frequency by id", "rrl", ["ids", "tokens"], barRows(byId)),
    ...section("Document lengths", "rrl", ["tokens", "documents"], barRows(lengths)),
    ...section("Kinds", "lrrr", ["kind", "tokens", "share", "distinct"], kindRows),
    ...section("Along the set", "rrrr", ["from token", "least entropy", "most entropy", "most drift"], streamRows),
  ];
}
