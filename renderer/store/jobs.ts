// The page's mirror of the job queue, which runs in the main process or in the server.
import { create } from "zustand";
import type { Outcome } from "../../main/contract/index.ts";
import { applyJobEvent, isPending, type Job, type JobEvent, type JobRequest } from "../../main/contract/jobs.ts";
import { ask } from "../client.ts";

export const useJobs = create<{ jobs: Job[] }>(() => ({ jobs: [] }));

const endListeners: Array<(job: Job) => void> = [];

/** Not called for jobs that had ended before the page loaded. */
export function onJobEnd(listener: (job: Job) => void): void {
  endListeners.push(listener);
}

export function mirrorQueue(event: JobEvent): void {
  useJobs.setState(({ jobs }) => ({ jobs: applyJobEvent(jobs, event) }));
  if (event.type === "job-changed" && !isPending(event.job)) for (const listener of endListeners) listener(event.job);
}

export function isQueueBusy(): boolean {
  return useJobs.getState().jobs.some(isPending);
}

export function newJobId(): string {
  return crypto.randomUUID();
}

/** The job is listed before the queue answers, so that a second click on a slow link cannot add it twice. */
export async function addJob(request: JobRequest): Promise<Outcome<null>> {
  const state = isQueueBusy() ? { is: "waiting" as const } : { is: "running" as const, progress: null, warnings: [] };
  mirrorQueue({ type: "job-changed", job: { ...request, state } });
  const outcome = await ask("addJob", request);
  if (!outcome.ok) mirrorQueue({ type: "job-removed", id: request.id });
  return outcome;
}

export function cancelJob(id: string): void {
  void ask("cancelJob", { id });
}

/** Removes a job that has ended, from every page. */
export function dismissJob(id: string): void {
  mirrorQueue({ type: "job-removed", id });
  void ask("dismissJob", { id });
}
