// Where a job leads once it has ended: to its shards, back to its form, or into the queue again.

import { type Job, type JobMethod, type JobRequest, writesTo } from "../../main/contract/jobs.ts";
import { showCleanForm } from "./cleaning.ts";
import { openDataset, useDataset } from "./dataset.ts";
import { beginDraft, discardDraft, refreshPreview, useDraft } from "./draft.ts";
import { showExportForm } from "./export.ts";
import { addJob, dismissJob, newJobId, onJobEnd } from "./jobs.ts";
import { useMixForm } from "./mix-form.ts";
import { reopenMix } from "./mix-sources.ts";
import { valueOrNotify } from "./notice.ts";
import { cancelPendingOpen, useOpenPaths } from "./open-paths.ts";
import { usePlayground } from "./playground.ts";

const SHOW_FORM: { [M in JobMethod]: (job: Job<M>) => unknown } = {
  tokenize: ({ id, options }) => beginDraft({ ...options, overwrite: false, resume: false }, { job: id }),
  convert: ({ datasets: [source], options, state }) =>
    showExportForm(source, options, state.is === "failed" ? state.failure : null),
  clean: ({ datasets: [source], options, state }) =>
    showCleanForm(source, options, state.is === "failed" ? state.failure : null),
  mix: ({ id, options }) => reopenMix(options, id),
};

async function open(job: Job): Promise<void> {
  if (job.state.is !== "finished") return;
  const report = job.method === "tokenize" ? job.state.report : null;
  if (!(await openDataset({ paths: [job.state.report.out], tokenizer: null, report }))) return;
  discardDraft();
  dismissJob(job.id);
}

export function openOutput(job: Job): void {
  cancelPendingOpen();
  void open(job);
}

export function showForm<M extends JobMethod>(job: Job<M>): void {
  cancelPendingOpen();
  SHOW_FORM[job.method](job);
}

export async function queueAgain({ method, options, datasets }: JobRequest): Promise<void> {
  valueOrNotify(await addJob({ id: newJobId(), method, options, datasets } as JobRequest));
}

/** Whether the user is looking at this job's form, or at the start screen. */
function isAwaited({ id }: Job): boolean {
  const { draft } = useDraft.getState();
  const { dataset, opening } = useDataset.getState();
  if (opening || useOpenPaths.getState().identifying || useMixForm.getState().form) return false;
  return draft ? draft.job === id : !dataset && !usePlayground.getState().alone;
}

export function followJobs(): void {
  onJobEnd((job) => {
    const { draft } = useDraft.getState();
    // Only a tokenize job opens by itself, because Overview shows its report. Opening would hide another job's.
    if (job.method === "tokenize" && job.state.is === "finished" && isAwaited(job)) void open(job);
    // The job has changed what is in the form's output folder.
    else if (draft && writesTo(job, draft.options.out)) refreshPreview();
  });
}
