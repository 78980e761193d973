// Where a job leads once it has ended: to its shards, or back to its form.
import type { TokenizeReport } from "../../main/contract/index.ts";
import { openDataset, useDataset } from "./dataset.ts";
import { beginDraft, discardDraft, refreshPreview, useDraft } from "./draft.ts";
import { makeWay, useIntake } from "./intake.ts";
import { type Job, onJobEnd, removeJob, writesTo } from "./jobs.ts";
import { usePlayground } from "./playground.ts";

async function open(id: number, report: TokenizeReport): Promise<void> {
  if (!(await openDataset({ paths: [report.out], tokenizer: null, report }))) return;
  discardDraft();
  removeJob(id);
}

export function openOutput(id: number, report: TokenizeReport): void {
  makeWay();
  void open(id, report);
}

export function showForm({ id, form }: Job): void {
  makeWay();
  beginDraft(form, id);
}

/** Whether the person is looking at this job's form, or at nothing. */
function isAwaited({ id }: Job): boolean {
  const { draft } = useDraft.getState();
  const { dataset, opening } = useDataset.getState();
  if (opening || useIntake.getState().identifying) return false;
  return draft ? draft.job === id : !dataset && !usePlayground.getState().alone;
}

export function followJobs(): void {
  onJobEnd((job) => {
    const { draft } = useDraft.getState();
    if (job.state.is === "done" && isAwaited(job)) void open(job.id, job.state.report);
    // The job has changed what is in the form's output folder.
    else if (draft && writesTo(job, draft.options.out)) refreshPreview();
  });
}
