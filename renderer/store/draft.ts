import { create } from "zustand";
import type { Failure, Preview, TokenizeOptions, Unfinished } from "../../main/contract/index.ts";
import { isPending, type Job } from "../../main/contract/jobs.ts";
import { call } from "../client.ts";
import { addJob, dismissJob, newJobId, useJobs } from "./jobs.ts";
import { closeMixForm } from "./mix-form.ts";
import { valueOrNotify } from "./notice.ts";
import { previewer, TYPING_PAUSE_MS } from "./previewer.ts";

/** Options that hold for one start of the form's job and are not kept in the form. */
type Attempt = Partial<Pick<TokenizeOptions, "overwrite" | "resume">>;
export const RESUMING: Attempt = { overwrite: false, resume: true };

/** The form of a tokenize job. */
export interface Draft {
  /** Tells one form from the next. */
  serial: number;
  options: TokenizeOptions;
  preview: Preview | null;
  /** Why there is no preview at all. */
  previewFailure: Failure | null;
  /** Whether the preview is of earlier options. */
  stale: boolean;
  /** The id of the job that it started. */
  job: string | null;
  /** Whether the user is being asked about replacing earlier output. */
  asking: boolean;
  /** The output folder that was named after the inputs. While it is the form's, it follows them. */
  proposedOut: string | null;
  /** Whether its settings are those that suit the built-in corpus. */
  isSample: boolean;
}

export const useDraft = create<{ draft: Draft | null }>(() => ({ draft: null }));

let serial = 0;

function update(change: Partial<Draft>): void {
  useDraft.setState(({ draft }) => ({ draft: draft && { ...draft, ...change } }));
}

const previews = previewer((options: TokenizeOptions, signal) => call("preview", options, { signal }), update);

function ownJob(): Job | undefined {
  return useJobs.getState().jobs.find(({ id }) => id === useDraft.getState().draft?.job);
}

/** Whether a form is up whose job waits or runs, so that it cannot be changed. */
export function isDraftSent(): boolean {
  const job = ownJob();
  return job !== undefined && isPending(job);
}

type Origin = Partial<Pick<Draft, "job" | "proposedOut" | "isSample">>;

export function beginDraft(
  options: TokenizeOptions,
  { job = null, proposedOut = null, isSample = false }: Origin = {},
): void {
  const blank = { preview: null, previewFailure: null, stale: true, asking: false };
  useDraft.setState({ draft: { ...blank, serial: ++serial, options, job, proposedOut, isSample } });
  closeMixForm();
  previews.request(options, 0);
}

export function beginDraftOf({ options }: Unfinished): void {
  dismissJobFailure();
  beginDraft({ ...options, resume: false });
}

export function refreshPreview(): void {
  const { draft } = useDraft.getState();
  if (!draft) return;
  update({ stale: true });
  previews.request(draft.options, 0);
}

/** With no change, looks at the input again. */
export function editDraft(change: Partial<TokenizeOptions>): void {
  const { draft } = useDraft.getState();
  if (!draft || isDraftSent()) return;
  // Ask again before overwriting when the output folder changes.
  const options = { ...draft.options, ...(change.out !== undefined && { overwrite: false }), ...change };
  dismissJobFailure();
  update({ options, stale: true, job: null });
  previews.request(options, TYPING_PAUSE_MS);
}

export function adoptProposedOut(out: string): void {
  editDraft({ out });
  update({ proposedOut: out });
}

/** Closes the form of a mix too. A job goes on. */
export function discardDraft(): void {
  previews.cancel();
  useDraft.setState({ draft: null });
  closeMixForm();
}

export function dismissJobFailure(): void {
  const job = ownJob();
  if (job && "failure" in job.state) dismissJob(job.id);
  update({ asking: false });
}

export function startJob(attempt: Attempt = {}): void {
  const { draft } = useDraft.getState();
  if (!draft || isDraftSent()) return;
  const options = { ...draft.options, ...attempt };
  // Asked now, since nobody may be there when the job's turn comes.
  const asking = !options.overwrite && !options.resume && !draft.stale && !!draft.preview?.outputExists;
  if (asking) update({ asking });
  else {
    const id = newJobId();
    update({ asking, job: id });
    void addJob({ id, method: "tokenize", options, datasets: [] }).then(valueOrNotify);
  }
}
