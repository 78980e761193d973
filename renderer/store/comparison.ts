// The sides that the current spot names, and their comparison. A second dataset stays open only while a side uses it.
import { create } from "zustand";
import type { DatasetSource } from "../../main/contract/host.ts";
import type { Comparison, DatasetInfo, Outcome } from "../../main/contract/index.ts";
import { splitsOf } from "../../main/presentation/splits.ts";
import type { Side } from "../../main/presentation/table-commands.ts";
import { ask, call } from "../client.ts";
import { type Dataset, markLostOnFailure, openDataset, useDataset } from "./dataset.ts";
import { showToken, useNavigation } from "./navigation.ts";
import { notify, showNote, valueOrNotify } from "./notice.ts";
import { firstSpot, isSame, type SideChoice, type SideName, selectionOf, sourceKey } from "./place.ts";
import { find } from "./search.ts";
import type { Task } from "./task.ts";

export const DIFFERENCES_LISTED = 1000;

type Choices = Record<SideName, SideChoice>;

interface ComparisonState {
  /** What `sides` were, or are being, opened from. */
  choices: Choices | null;
  sides: Record<SideName, Side> | null;
  task: Task | null;
  /** Null until these sides have been compared. */
  outcome: Outcome<Comparison> | null;
}

const NOTHING: ComparisonState = { choices: null, sides: null, task: null, outcome: null };

export const useComparison = create<ComparisonState>(() => NOTHING);

/** The second datasets that are open, by `sourceKey`. */
const others = new Map<string, DatasetInfo>();

function namesChecksum({ shards }: DatasetInfo): string {
  let sum = 0;
  for (const { file } of shards)
    for (const sign of `${file}/`) sum = (Math.imul(sum, 31) + (sign.codePointAt(0) ?? 0)) >>> 0;
  return sum.toString(36);
}

/** Train against validation, or failing that the first shard against the rest. */
function usualChoices(info: DatasetInfo): Choices {
  const { train, val } = splitsOf(info.shards);
  const all = [...info.shards.keys()];
  const [a, b] = train.tokens > 0 && val.tokens > 0 ? [train.shards, val.shards] : [all.slice(0, 1), all.slice(1)];
  return {
    a: { other: null, shards: a, among: namesChecksum(info) },
    b: { other: null, shards: b, among: namesChecksum(info) },
  };
}

async function openOther({ lifetime: { signal } }: Dataset, source: DatasetSource): Promise<boolean> {
  const info = valueOrNotify(await call("open", { ...source, threads: null, cache: true }, { signal }));
  if (info && signal.aborted) void call("close", { dataset: info.id });
  else if (info) {
    closeOther(sourceKey(source));
    others.set(sourceKey(source), info);
  }
  return info !== null && !signal.aborted;
}

function closeOther(key: string): void {
  const info = others.get(key);
  if (others.delete(key) && info) void call("close", { dataset: info.id });
}

function reset(choices: Choices | null): void {
  useComparison.getState().task?.controller.abort();
  const used = Object.values(choices ?? {}).map(({ other }) => other && sourceKey(other));
  for (const key of others.keys()) if (!used.includes(key)) closeOther(key);
  useComparison.setState({ ...NOTHING, choices });
}

/** A second dataset that could not be opened leaves its side empty. */
function sideOf(dataset: Dataset, { other, shards, among }: SideChoice): Side {
  const info = other ? others.get(sourceKey(other)) : dataset.info;
  if (!info) return { info: dataset.info, source: dataset.source, shards: [] };
  const all = [...info.shards.keys()];
  const isStale =
    shards && (among === null ? shards.some((index) => index >= all.length) : among !== namesChecksum(info));
  if (isStale) showNote("The list of shards has changed since the sides were chosen. Choose them again.");
  return { info, source: other ?? dataset.source, shards: isStale ? [] : (shards ?? all) };
}

async function followSpot(): Promise<void> {
  const [{ dataset }, { view, tokenPane, sides }] = [useDataset.getState(), useNavigation.getState()];
  if (!dataset || dataset.lifetime.signal.aborted || view !== "tokens" || tokenPane !== "compare") return;
  const choices = sides ?? usualChoices(dataset.info);
  if (isSame(choices, useComparison.getState().choices)) return;
  reset(choices);
  for (const { other } of [choices.a, choices.b])
    if (other && !others.has(sourceKey(other))) await openOther(dataset, other);
  if (useComparison.getState().choices !== choices || dataset.lifetime.signal.aborted) return;
  useComparison.setState({ sides: { a: sideOf(dataset, choices.a), b: sideOf(dataset, choices.b) } });
}

useNavigation.subscribe(followSpot);
useDataset.subscribe(({ dataset }, before) => {
  if (!dataset || dataset.lifetime === before.dataset?.lifetime) return;
  dataset.lifetime.signal.addEventListener("abort", () => reset(null));
  void followSpot();
});

export function chooseSide(name: SideName, change: Partial<Omit<SideChoice, "among">>): void {
  const { choices, sides } = useComparison.getState();
  if (!choices || !sides) return;
  const { info, source } = sides[name];
  const choice = { ...choices[name], other: info === useDataset.getState().dataset?.info ? null : source, ...change };
  notify(null);
  // Choosing the same again reads it again.
  useComparison.setState({ choices: null });
  useNavigation.setState({ sides: { ...choices, [name]: { ...choice, among: choice.shards && namesChecksum(info) } } });
}

/** It is read with its own tokenizer, whatever was chosen for the open dataset. */
export async function openAsSide(dataset: Dataset, name: SideName, what: "files" | "folder"): Promise<void> {
  const paths = valueOrNotify(await ask("choose", { what }));
  if (!paths?.length) return;
  const other = { paths, tokenizer: null, separator: null };
  if (await openOther(dataset, other)) chooseSide(name, { other, shards: null });
}

/** Compares again if the files of a second dataset have changed on disk. */
export async function refreshOthers(): Promise<void> {
  for (const [key, info] of [...others]) {
    const outcome = await call("changed", { dataset: info.id });
    if (others.get(key) !== info || (outcome.ok && !outcome.value)) continue;
    reset(useComparison.getState().choices);
    closeOther(key);
    useComparison.setState({ choices: null });
    await followSpot();
  }
}

/** Lists a token's occurrences from the side's first shard on. A second dataset takes the place of the open one. */
export async function showOccurrences({ info, source, shards }: Side, id: number): Promise<void> {
  const isOpen = info === useDataset.getState().dataset?.info;
  if (isOpen || (await openDataset(source))) {
    find({ kind: "ids", ids: [id] }, { from: info.shards[shards[0] ?? 0]?.start ?? 0, isStep: isOpen });
  }
}

/** A second dataset takes the place of the open one. */
export async function showInSide({ info, source }: Side, at: number): Promise<void> {
  if (info === useDataset.getState().dataset?.info) showToken(at, 1, { align: 0 });
  else
    await openDataset({ ...source, spot: { ...firstSpot(), view: "browse", top: at, selection: selectionOf(at, 1) } });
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
