import { create } from "zustand";
import { convertDefaults } from "../../main/contract/defaults.ts";
import type { DatasetSource } from "../../main/contract/host.ts";
import type { ConvertFormat, DatasetInfo, Failure, FailureCode, UnfinishedExport } from "../../main/contract/index.ts";
import type { JobOptions } from "../../main/contract/jobs.ts";
import { inputsName } from "../../main/presentation/job-wording.ts";
import { holdsFloats } from "../../main/presentation/reading.ts";
import { ask } from "../client.ts";
import { type Dataset, openDataset, useDataset } from "./dataset.ts";
import { discardDraft } from "./draft.ts";
import { addJob, dismissJob, isQueueBusy, newJobId, onJobEnd, useJobs } from "./jobs.ts";
import { valueOrNotify } from "./notice.ts";
import { sourceKey } from "./place.ts";

export type ExportChoices = JobOptions<"convert">;

/** The engine reports these before it writes anything, and the form is where to put them right. */
const FORM_FAILURES: FailureCode[] = ["output-exists", "bad-option", "bad-tokenizer"];

interface ExportForm {
  choices: ExportChoices;
  /** Why the last try failed. */
  failure: Failure | null;
}

export const useExport = create<{ form: ExportForm | null }>(() => ({ form: null }));

/** The export that this page started without having to wait, so that its form may come straight back. */
let justStarted: { id: string; lifetime: AbortController } | null = null;

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime !== before?.lifetime) useExport.setState({ form: null });
});

export function folderEnding(format: ConvertFormat): string {
  return format === "stream" ? "-archive" : format === "original" ? "-restored" : `-${format}`;
}

/** Streams are restored, tensors of floats are archived, and tokens go to a trainer's format other than their own. */
function proposedFormat(info: DatasetInfo): ConvertFormat {
  if (info.format === "stream") return "original";
  if (holdsFloats(info)) return "stream";
  return info.format === "llmc" ? "megatron" : "llmc";
}

export async function beginExport(): Promise<void> {
  const { dataset } = useDataset.getState();
  if (!dataset || dataset.lost) return;
  const proposed = await ask("proposeOutput", { paths: dataset.info.paths });
  const format = proposedFormat(dataset.info);
  const out = proposed.ok ? proposed.value.replace(/-shards$/, folderEnding(format)) : "";
  const choices = { ...convertDefaults, out, format, compress: format === "stream" };
  useExport.setState({ form: { choices, failure: null } });
}

function reopenForm(choices: ExportChoices, failure: Failure | null): void {
  useExport.setState({ form: { choices: { ...choices, overwrite: false, resume: false }, failure } });
}

export async function queueExport({ info, source, lifetime }: Dataset, options: ExportChoices): Promise<void> {
  useExport.setState({ form: null });
  const id = newJobId();
  justStarted = isQueueBusy() ? null : { id, lifetime };
  const outcome = await addJob({ id, method: "convert", options, datasets: [{ ...source, name: info.name }] });
  if (!outcome.ok && !lifetime.signal.aborted) reopenForm(options, outcome.failure);
}

/** Goes on with the dataset and the settings that the export began with, whatever is on screen. */
export async function resumeExport({ source, options }: UnfinishedExport): Promise<void> {
  useExport.setState({ form: null });
  const dataset = { ...source, name: inputsName(source.paths) };
  valueOrNotify(await addJob({ id: newJobId(), method: "convert", options, datasets: [dataset] }));
}

/** Opens the source of a job, unless it is the dataset on screen. Resolves with whether it is then. */
export async function bringUp(source: DatasetSource): Promise<boolean> {
  const shown = useDataset.getState().dataset;
  const isShown =
    (shown && !shown.lost && sourceKey(shown.source) === sourceKey(source)) || (await openDataset(source));
  if (isShown) discardDraft();
  return isShown;
}

export async function showExportForm(
  source: DatasetSource,
  choices: ExportChoices,
  failure: Failure | null,
): Promise<void> {
  if (!(await bringUp(source))) return;
  reopenForm(choices, failure);
}

onJobEnd(({ id, method, options, state }) => {
  if (method !== "convert" || id !== justStarted?.id || justStarted.lifetime.signal.aborted) return;
  if (state.is !== "failed" || !FORM_FAILURES.includes(state.failure.code)) return;
  dismissJob(id);
  reopenForm(options, state.failure);
});

/** The paths of the dataset that was last on screen. */
let lastShown: string | null = null;

// A finished export's row is about the dataset that it was made from, so it goes when another takes that one's place.
useDataset.subscribe(({ dataset }) => {
  if (!dataset) return;
  const [earlier, paths] = [lastShown, JSON.stringify(dataset.info.paths)];
  lastShown = paths;
  if (earlier === null || earlier === paths) return;
  for (const { id, method, state, datasets } of useJobs.getState().jobs) {
    if (method === "convert" && state.is === "finished" && JSON.stringify(datasets[0].paths) === earlier)
      dismissJob(id);
  }
});
