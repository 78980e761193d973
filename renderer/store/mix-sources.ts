// The sets that the form of a mix draws on, and their weights.
import { mixDefaults } from "../../main/contract/defaults.ts";
import type { MixOptions } from "../../main/contract/index.ts";
import { ask } from "../client.ts";
import { useDataset } from "./dataset.ts";
import { discardDraft } from "./draft.ts";
import { editMix, isMixSent, showMixForm, useMixForm } from "./mix-form.ts";
import { valueOrNotify } from "./notice.ts";

export function reopenMix(options: MixOptions, job: string | null = null): void {
  discardDraft();
  showMixForm(options, job);
}

/** The open dataset, if it is one folder or file, is the first source. */
export async function beginMix(): Promise<void> {
  if (useMixForm.getState().form) return;
  const { paths = [], tokenizer = null, separator = null } = useDataset.getState().dataset?.source ?? {};
  reopenMix({ ...mixDefaults, sets: [], out: "", ...(paths.length === 1 && { tokenizer, separator }) });
  if (paths.length === 1) await addSources(paths);
}

export function takesSources(): boolean {
  return useMixForm.getState().form !== null && !isMixSent();
}

/** Once there are weights, a new source gets their mean. */
export async function addSources(paths: string[]): Promise<void> {
  const { sets: before = [], weights = null } = useMixForm.getState().form?.options ?? {};
  const sets = [...new Set([...before, ...paths])];
  const mean = Number(((weights ?? []).reduce((sum, weight) => sum + weight, 0) / before.length).toPrecision(2));
  editMix({ sets, weights: weights && sets.map((_, index) => weights[index] ?? mean) });
  const proposed = await ask("proposeOutput", { paths: sets.slice(0, 1) });
  if (proposed.ok && useMixForm.getState().form?.options.out === "")
    editMix({ out: proposed.value.replace(/-shards$/, "-mix") });
}

export async function chooseSource(): Promise<void> {
  const paths = valueOrNotify(await ask("choose", { what: "folder" })) ?? [];
  if (paths.length > 0) await addSources(paths);
}

export function removeSource(index: number): void {
  const { sets = [], weights = null } = useMixForm.getState().form?.options ?? {};
  editMix({ sets: sets.toSpliced(index, 1), weights: sets.length > 1 ? (weights?.toSpliced(index, 1) ?? null) : null });
}

/** The weights, or without any, the percentages that the sources' sizes give. */
export function shownWeights(): number[] {
  const { options, preview } = useMixForm.getState().form ?? {};
  const bySize = (index: number): number => Number((100 * (preview?.sources[index]?.share || 0.01)).toPrecision(3));
  return options?.weights ?? options?.sets.map((_, index) => bySize(index)) ?? [];
}

export function setWeight(index: number, weight: number): void {
  editMix({ weights: shownWeights().with(index, weight) });
}
