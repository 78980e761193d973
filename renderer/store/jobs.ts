// The queue of tokenize jobs. One runs at a time, since each takes every core. A server keeps the turns
// by itself, so that they go on with no page open: it is given each job at once.
import { create } from "zustand";
import type { ServerJob } from "../../main/contract/host.ts";
import type { Failure, TokenizeOptions, TokenizeReport } from "../../main/contract/index.ts";
import { call, isServed } from "../client.ts";
import type { Task } from "./task.ts";

export type JobState =
  | { is: "waiting"; controller?: AbortController }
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

async function outcomeOf({ id, options }: Job, key?: number): Promise<JobState> {
  const controller = new AbortController();
  let warnings: string[] = [];
  const isBehind = isServed && useJobs.getState().jobs.find(isPending)?.id !== id;
  setState(
    id,
    isBehind ? { is: "waiting", controller } : { is: "running", task: { progress: null, controller }, warnings },
  );
  const outcome = await call("tokenize", options, {
    job: key,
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

async function run(job: Job, key?: number): Promise<void> {
  const state = await outcomeOf(job, key);
  setState(job.id, state);
  runNext();
  for (const listener of endListeners) listener({ ...job, state });
}

function runNext(): void {
  const job = useJobs.getState().jobs.find(({ state }) => state.is === "waiting");
  if (job && !isServed && !isTokenizing()) void run(job);
}

/** What earlier jobs said of its folder is out of date from here on. */
function add(form: TokenizeOptions, options: TokenizeOptions): Job {
  const job: Job = { id: ++lastId, form, options, state: { is: "waiting" } };
  useJobs.setState(({ jobs }) => ({ jobs: [...jobs.filter((it) => isPending(it) || !writesTo(it, form.out)), job] }));
  return job;
}

/** Gives the job's id. */
export function enqueue(form: TokenizeOptions, attempt: Attempt): number {
  const job = add(form, { ...form, ...attempt });
  if (isServed) void run(job);
  else runNext();
  return job.id;
}

export function followJob({ key, params }: ServerJob & { method: "tokenize" }): Promise<void> {
  return run(add({ ...params, overwrite: false, resume: false }, params), key);
}

/** Takes a job off the list, unless it is running. */
export function removeJob(id: number): void {
  const { jobs } = useJobs.getState();
  const state = jobs.find((job) => job.id === id)?.state;
  if (state?.is === "running") return;
  if (state?.is === "waiting") state.controller?.abort();
  useJobs.setState({ jobs: jobs.filter((job) => job.id !== id) });
}
