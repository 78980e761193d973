// The form of a mix, and its preview.
import { create } from "zustand";
import type { Failure, MixOptions, MixPreview } from "../../main/contract/index.ts";
import { isPending, writesTo } from "../../main/contract/jobs.ts";
import { call } from "../client.ts";
import { addJob, dismissJob, newJobId, onJobEnd, useJobs } from "./jobs.ts";
import { valueOrNotify } from "./notice.ts";
import { previewer, TYPING_PAUSE_MS } from "./previewer.ts";

export interface MixForm {
  /** Tells one form from the next. */
  serial: number;
  options: MixOptions;
  /** The id of the job that it started. */
  job: string | null;
  /** It may be of earlier options, while `stale` is set. */
  preview: MixPreview | null;
  previewFailure: Failure | null;
  stale: boolean;
}

export const useMixForm = create<{ form: MixForm | null }>(() => ({ form: null }));

let serial = 0;

function update(change: Partial<MixForm>): void {
  useMixForm.setState(({ form }) => ({ form: form && { ...form, ...change } }));
}

const previews = previewer(
  (options: MixOptions, signal) => (options.sets.length > 0 ? call("mix_preview", options, { signal }) : null),
  update,
);

export function isMixSent(): boolean {
  return useJobs.getState().jobs.some((job) => job.id === useMixForm.getState().form?.job && isPending(job));
}

export function showMixForm(options: MixOptions, job: string | null = null): void {
  const blank = { preview: null, previewFailure: null, stale: true };
  useMixForm.setState({
    form: { ...blank, serial: ++serial, options: { ...options, overwrite: false, resume: false }, job },
  });
  previews.request(options, 0);
}

/** Its job, if it has one, goes on. */
export function closeMixForm(): void {
  previews.cancel();
  if (useMixForm.getState().form) useMixForm.setState({ form: null });
}

/** With no change, looks at the sources again. */
export function editMix(change: Partial<MixOptions>): void {
  const { form } = useMixForm.getState();
  if (!form || isMixSent()) return;
  const options = { ...form.options, ...change };
  update({ options, stale: true });
  previews.request(options, TYPING_PAUSE_MS);
}

export function startMix(attempt: Pick<Partial<MixOptions>, "overwrite" | "resume">): void {
  const { form } = useMixForm.getState();
  if (!form || isMixSent()) return;
  const [id, earlier] = [newJobId(), useJobs.getState().jobs.find(({ id }) => id === form.job)];
  if (earlier && "failure" in earlier.state) dismissJob(earlier.id);
  update({ job: id });
  void addJob({ id, method: "mix", options: { ...form.options, ...attempt }, datasets: [] }).then(valueOrNotify);
}

// The job has changed what is in the form's output folder, or has made one of its sources.
onJobEnd((job) => {
  const { out = "", sets = [] } = useMixForm.getState().form?.options ?? {};
  if ([out, ...sets].some((folder) => writesTo(job, folder))) editMix({});
});
