// The queue of tokenize jobs. One runs at a time, since each takes every core.
import { create } from "zustand";
import type { Failure, TokenizeOptions, TokenizeReport } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import type { Task } from "./task.ts";

export type JobState =
  | { is: "waiting" }
  | { is: "running"; task: Task; warnings: string[] }
  | { is: "done"; report: TokenizeReport }
  /** Cancelled or failed. */
  | { is: "stopped"; failure: Failure; resumable: boolean };

export interface Job {
  id: number;
  /** As the person left it. */
  form: TokenizeOptions;
  /** The form, with what holds for this attempt only. */
  options: TokenizeOptions;
  state: JobState;
}

export type Attempt = Partial<Pick<TokenizeOptions, "overwrite" | "resume">>;
export const RESUMING: Attempt = { overwrite: false, resume: true };

export const useJobs = create<{ jobs: Job[] }>(() => ({ jobs: [] }));

let lastId = 0;
const endListeners: Array<(job: Job) => void> = [];

export function onJobEnd(listener: (job: Job) => void): void {
  endListeners.push(listener);
}

export function isPending(job: Job | undefined): job is Job & { state: { is: "waiting" | "running" } } {
  return job?.state.is === "waiting" || job?.state.is === "running";
}

export function isTokenizing(): boolean {
  return useJobs.getState().jobs.some(({ state }) => state.is === "running");
}

/** By spelling only. The engine's lock is what keeps two jobs out of one folder. */
export function writesTo({ options }: Job, folder: string): boolean {
  const bare = (path: string): string => path.replace(/[\\/]+$/, "");
  return bare(options.out) === bare(folder);
}

function setState(id: number, state: JobState): void {
  useJobs.setState(({ jobs }) => ({ jobs: jobs.map((job) => (job.id === id ? { ...job, state } : job)) }));
}

async function run({ id, options }: Job): Promise<JobState> {
  const controller = new AbortController();
  let warnings: string[] = [];
  setState(id, { is: "running", task: { progress: null, controller }, warnings });
  const outcome = await call("tokenize", options, {
    signal: controller.signal,
    onProgress: (progress) => {
      if (progress.partial) warnings = [...new Set([...warnings, ...(progress.partial as string[])])];
      setState(id, { is: "running", task: { progress, controller }, warnings });
    },
  });
  if (outcome.ok) return { is: "done", report: outcome.value };
  const left = await call("unfinished", { paths: [options.out] });
  return { is: "stopped", failure: outcome.failure, resumable: left.ok && left.value !== null };
}

async function runNext(): Promise<void> {
  const job = useJobs.getState().jobs.find(({ state }) => state.is === "waiting");
  if (!job || isTokenizing()) return;
  const state = await run(job);
  setState(job.id, state);
  void runNext();
  for (const listener of endListeners) listener({ ...job, state });
}

/** Gives the job's id. What earlier jobs said of its folder is out of date from here on. */
export function enqueue(form: TokenizeOptions, attempt: Attempt): number {
  const job: Job = { id: ++lastId, form, options: { ...form, ...attempt }, state: { is: "waiting" } };
  useJobs.setState(({ jobs }) => ({ jobs: [...jobs.filter((it) => isPending(it) || !writesTo(it, form.out)), job] }));
  void runNext();
  return job.id;
}

/** Takes a job off the list, unless it is running. */
export function removeJob(id: number): void {
  useJobs.setState(({ jobs }) => ({ jobs: jobs.filter((job) => job.id !== id || job.state.is === "running") }));
}
