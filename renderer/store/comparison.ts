// The two sides of the comparison. Either may be a second dataset, which stays open only while a side uses it.

import { create } from "zustand";
import type { Comparison, DatasetInfo, Outcome } from "../../main/contract/index.ts";
import { splitsOf } from "../../main/presentation/splits.ts";
import type { Side } from "../../main/presentation/table-commands.ts";
import { ask, call } from "../client.ts";
import { type Dataset, markLostOnFailure, useDataset } from "./dataset.ts";
import { valueOrNotify } from "./notice.ts";
import type { Task } from "./task.ts";

export const DIFFERENCES_LISTED = 1000;

export type SideName = "a" | "b";

interface ComparisonState {
  sides: Record<SideName, Side> | null;
  task: Task | null;
  /** Null until these sides have been compared. */
  outcome: Outcome<Comparison> | null;
}

export const useComparison = create<ComparisonState>(() => ({ sides: null, task: null, outcome: null }));

/** Train against validation, or failing that the first shard against the rest. */
function usualSides(info: DatasetInfo): Record<SideName, Side> {
  const { train, val } = splitsOf(info.shards);
  const all = [...info.shards.keys()];
  const [a, b] = train.tokens > 0 && val.tokens > 0 ? [train.shards, val.shards] : [all.slice(0, 1), all.slice(1)];
  return { a: { info, shards: a }, b: { info, shards: b } };
}

function replaceSides(next: ComparisonState["sides"], own: DatasetInfo | undefined): void {
  const { sides, task } = useComparison.getState();
  task?.controller.abort();
  for (const info of new Set([sides?.a.info, sides?.b.info])) {
    if (info && ![own, next?.a.info, next?.b.info].includes(info)) void call("close", { dataset: info.id });
  }
  useComparison.setState({ sides: next, task: null, outcome: null });
}

useDataset.subscribe(({ dataset }, before) => {
  if (!dataset || dataset.lifetime === before.dataset?.lifetime) return;
  useComparison.setState({ sides: usualSides(dataset.info), task: null, outcome: null });
  dataset.lifetime.signal.addEventListener("abort", () => replaceSides(null, dataset.info));
});

export function setSide(dataset: Dataset, name: SideName, side: Side): void {
  const { sides } = useComparison.getState();
  if (sides) replaceSides({ ...sides, [name]: side }, dataset.info);
}

export async function openAsSide(dataset: Dataset, name: SideName, what: "files" | "folder"): Promise<void> {
  const paths = valueOrNotify(await ask("choose", { what }));
  if (!paths?.length) return;
  const { signal } = dataset.lifetime;
  const options = { paths, tokenizer: dataset.source.tokenizer, separator: null, threads: null, cache: true };
  const info = valueOrNotify(await call("open", options, { signal }));
  if (info && signal.aborted) void call("close", { dataset: info.id });
  else if (info) setSide(dataset, name, { info, shards: [...info.shards.keys()] });
}

export async function runComparison(dataset: Dataset): Promise<void> {
  const { sides, task } = useComparison.getState();
  if (!sides || task) return;
  const controller = new AbortController();
  const update = (change: Partial<ComparisonState>): void => {
    if (useComparison.getState().sides === sides) useComparison.setState(change);
  };
  const group = ({ info, shards }: Side) => ({ dataset: info.id, shards });
  update({ task: { progress: null, controller }, outcome: null });
  const outcome = await call(
    "compare",
    { a: group(sides.a), b: group(sides.b), top: DIFFERENCES_LISTED },
    { signal: controller.signal, onProgress: (progress) => update({ task: { progress, controller } }) },
  );
  update({ task: null, outcome });
  // With two datasets, we cannot tell which one failed.
  if (!outcome.ok && sides.a.info === dataset.info && sides.b.info === dataset.info) {
    markLostOnFailure(dataset, outcome.failure);
  }
}
