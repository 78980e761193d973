// The form that writes the open dataset again without some documents, and the documents that were ticked for it.
import { create } from "zustand";
import { dropDefaults } from "../../main/contract/defaults.ts";
import type { DatasetSource } from "../../main/contract/host.ts";
import type { DocumentFilter, DropRules, Failure, UnfinishedExport } from "../../main/contract/index.ts";
import type { JobOptions } from "../../main/contract/jobs.ts";
import { inputsName } from "../../main/presentation/job-wording.ts";
import { OUTPUT_FORMATS } from "../../main/presentation/writing.ts";
import { ask } from "../client.ts";
import { type Dataset, useDataset } from "./dataset.ts";
import { bringUp } from "./export.ts";
import { addJob, newJobId } from "./jobs.ts";
import { showView, useNavigation } from "./navigation.ts";
import { valueOrNotify } from "./notice.ts";

export type CleanChoices = JobOptions<"clean">;

interface CleaningState {
  form: { choices: CleanChoices; failure: Failure | null } | null;
  /** By document: true to remove it and false to keep it, whatever its flags say. */
  ticks: ReadonlyMap<number, boolean>;
}

export const useCleaning = create<CleaningState>(() => ({ form: null, ticks: new Map() }));

// After a reopening, a number may be another document's.
useDataset.subscribe(({ dataset }, before) => {
  if (dataset?.lifetime !== before.dataset?.lifetime) useCleaning.setState({ form: null, ticks: new Map() });
});

/** Null leaves it to the flags. */
export function tick(document: number, isRemoved: boolean | null): void {
  const ticks = new Map(useCleaning.getState().ticks);
  if (isRemoved === null) ticks.delete(document);
  else ticks.set(document, isRemoved);
  useCleaning.setState({ ticks });
}

/** A path beside the dataset that ends in `ending`, or nothing if no folder there can be written. */
export async function proposePath({ info }: Dataset, ending: string): Promise<string> {
  const proposed = await ask("proposeOutput", { paths: info.paths });
  return proposed.ok ? proposed.value.replace(/-shards$/, ending) : "";
}

/** What removes the documents that a filter lists, where a rule can say that. Otherwise duplicates and leaks. */
function rulesFor({ flags, pattern, minTokens, maxTokens }: DocumentFilter): Partial<DropRules> {
  if (flags.length > 0) return { flags };
  if (pattern !== null) return { flags: [], pattern };
  if (maxTokens !== null && (minTokens ?? 0) <= 1) return { flags: [], minTokens: maxTokens + 1 };
  return minTokens && maxTokens === null ? { flags: [], maxTokens: minTokens - 1 } : {};
}

export async function beginCleaning(dataset: Dataset): Promise<void> {
  const out = await proposePath(dataset, "-clean");
  if (dataset.lifetime.signal.aborted) return;
  const [{ filter, flagging }, ticks] = [useNavigation.getState().documents, [...useCleaning.getState().ticks]];
  const ticked = (isRemoved: boolean): number[] =>
    ticks.flatMap(([document, it]) => (it === isRemoved ? document : []));
  const drop = { ...dropDefaults, ...rulesFor(filter), documents: ticked(true), except: ticked(false) };
  const format = OUTPUT_FORMATS.some((format) => format === dataset.info.format) ? null : "megatron";
  useCleaning.setState({
    form: { choices: { out, format, drop, flagging, overwrite: false, resume: false }, failure: null },
  });
}

export async function queueCleaning({ info, source, lifetime }: Dataset, choices: CleanChoices): Promise<void> {
  useCleaning.setState({ form: null });
  const outcome = await addJob({
    id: newJobId(),
    method: "clean",
    options: choices,
    datasets: [{ ...source, name: info.name }],
  });
  if (!outcome.ok && !lifetime.signal.aborted) useCleaning.setState({ form: { choices, failure: outcome.failure } });
}

export function stoppedChoices(out: string, recorded: NonNullable<UnfinishedExport["cleaning"]>): CleanChoices {
  return { ...recorded, out, overwrite: false, resume: true };
}

export async function resumeCleaning(source: DatasetSource, options: CleanChoices): Promise<void> {
  const dataset = { ...source, name: inputsName(source.paths) };
  valueOrNotify(await addJob({ id: newJobId(), method: "clean", options, datasets: [dataset] }));
}

export async function showCleanForm(
  source: DatasetSource,
  choices: CleanChoices,
  failure: Failure | null,
): Promise<void> {
  if (!(await bringUp(source))) return;
  showView("documents");
  useCleaning.setState({ form: { choices: { ...choices, overwrite: false, resume: false }, failure } });
}
