// The job queue of the desktop app and of `serve`. Jobs go on whatever becomes of the page that added them.
import { FailureError, type Host } from "../contract/host.ts";
import type { Progress } from "../contract/index.ts";
import {
  applyJobEvent,
  FOLDER_IN_USE,
  isPending,
  type Job,
  type JobEvent,
  type JobRequest,
  type JobState,
  writesTo,
} from "../contract/jobs.ts";
import { CANCELLED, runJob } from "./run-job.ts";
import type { SharedEngine } from "./shared-engine.ts";

export const MAX_JOBS = 256;

type QueueMethod = "addJob" | "cancelJob" | "dismissJob";

/** Runs jobs in order and one at a time, since each takes every core. */
export class JobQueue {
  readonly #engine: SharedEngine;
  readonly #listeners: Array<(event: JobEvent) => void> = [];
  #jobs: Job[] = [];
  #running: { id: string; controller: AbortController; ended: Promise<void> } | null = null;

  constructor(engine: SharedEngine) {
    this.#engine = engine;
  }

  /** In the order they were added. One that has ended stays until it is dismissed. */
  get jobs(): Job[] {
    return this.#jobs;
  }

  /** Undefined only when no job waits either. */
  get running(): Job | undefined {
    return this.#find(this.#running?.id);
  }

  subscribe(listener: (event: JobEvent) => void): void {
    this.#listeners.push(listener);
  }

  /** Replaces the ended jobs of the same folder, whose reports are about to be out of date. */
  add(request: JobRequest): void {
    if (this.#find(request.id)) throw new Error("the job's id is in use");
    const sameFolder = this.#jobs.filter((job) => writesTo(job, request.options.out));
    if (sameFolder.some(isPending)) throw new FailureError(FOLDER_IN_USE);
    if (this.#jobs.length - sameFolder.length >= MAX_JOBS) {
      const hint = "Dismiss some that have ended.";
      throw new FailureError({ code: "over-limit", message: `The queue already lists ${MAX_JOBS} jobs.`, hint });
    }
    for (const { id } of sameFolder) this.dismiss(id);
    if (this.#running) this.#setState(request, { is: "waiting" });
    else this.#start(request);
  }

  cancel(id: string): void {
    const job = this.#find(id);
    if (id === this.#running?.id) this.#running.controller.abort();
    else if (job?.state.is === "waiting") {
      this.#setState(job, { is: "cancelled", failure: CANCELLED, resumable: job.options.resume });
    }
  }

  /** Resolves once the running job has left its folder ready to be resumed. */
  async cancelAll(): Promise<void> {
    for (const { id } of this.#jobs) this.cancel(id);
    await this.#running?.ended;
  }

  /** Does nothing to a job that waits or runs. */
  dismiss(id: string): void {
    const job = this.#find(id);
    if (job && !isPending(job)) this.#emit({ type: "job-removed", id });
  }

  #find(id: string | undefined): Job | undefined {
    return this.#jobs.find((job) => job.id === id);
  }

  #emit(event: JobEvent): void {
    this.#jobs = applyJobEvent(this.#jobs, event);
    for (const listener of this.#listeners) listener(event);
  }

  #setState(job: JobRequest, state: JobState): void {
    this.#emit({ type: "job-changed", job: { ...job, state } as Job });
  }

  #start(job: JobRequest): void {
    const controller = new AbortController();
    // The engine sends each warning once, and a page that loads later needs it too.
    const warnings = new Set<string>();
    const onProgress = (progress: Progress): void => {
      const known = warnings.size;
      for (const warning of (progress.partial as string[] | null) ?? []) warnings.add(warning);
      if (warnings.size > known) this.#setState(job, { is: "running", progress, warnings: [...warnings] });
      else this.#emit({ type: "job-progress", id: job.id, progress });
    };
    const ended = runJob(this.#engine, job, { signal: controller.signal, onProgress }).then((state) => {
      this.#running = null;
      this.#setState(job, state);
      const next = this.#jobs.find(({ state }) => state.is === "waiting");
      if (next) this.#start(next);
    });
    this.#running = { id: job.id, controller, ended };
    this.#setState(job, { is: "running", progress: null, warnings: [] });
  }
}

/** The host's methods through which a page drives the queue. */
export function queueMethods(queue: JobQueue): Pick<Host, QueueMethod> {
  return {
    addJob: (request) => {
      queue.add(request);
      return null;
    },
    cancelJob: ({ id }) => {
      queue.cancel(id);
      return null;
    },
    dismissJob: ({ id }) => {
      queue.dismiss(id);
      return null;
    },
  };
}
