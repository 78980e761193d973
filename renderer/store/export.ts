import { create } from "zustand";
import { convertDefaults } from "../../main/contract/defaults.ts";
import type { ConvertFormat, Failure, FailureCode } from "../../main/contract/index.ts";
import type { Job, JobOptions } from "../../main/contract/jobs.ts";
import { datasetCommand } from "../../main/presentation/command.ts";
import { ask } from "../client.ts";
import { type Dataset, openDataset, useDataset } from "./dataset.ts";
import { discardDraft } from "./draft.ts";
import { addJob, dismissJob, isQueueBusy, newJobId, onJobEnd } from "./jobs.ts";

export type ExportChoices = JobOptions<"convert">;

/** The engine reports these before it writes anything, and the form is where to put them right. */
const FORM_FAILURES: FailureCode[] = ["output-exists", "bad-option"];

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

/** Proposes restoring for streams, and archiving for everything else. */
export async function beginExport(): Promise<void> {
  const { dataset } = useDataset.getState();
  if (!dataset || dataset.lost) return;
  const isStream = dataset.info.format === "stream";
  const proposed = await ask("proposeOutput", { paths: dataset.info.paths });
  const format = isStream ? "original" : "stream";
  const out = proposed.ok ? proposed.value.replace(/-shards$/, folderEnding(format)) : "";
  const choices = { ...convertDefaults, out, format, compress: !isStream } as const;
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

/** Opens the job's dataset first, unless it is the one on screen. */
export async function showExportForm({ options, datasets: [source], state }: Job<"convert">): Promise<void> {
  const shown = useDataset.getState().dataset;
  const isShown = shown && !shown.lost && datasetCommand("", shown.source, []) === datasetCommand("", source, []);
  if (!isShown && !(await openDataset(source))) return;
  discardDraft();
  reopenForm(options, state.is === "failed" ? state.failure : null);
}

onJobEnd(({ id, method, options, state }) => {
  if (method !== "convert" || id !== justStarted?.id || justStarted.lifetime.signal.aborted) return;
  if (state.is !== "failed" || !FORM_FAILURES.includes(state.failure.code)) return;
  dismissJob(id);
  reopenForm(options, state.failure);
});
