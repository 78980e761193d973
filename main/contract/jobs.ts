// A job is a call that writes a set. The queue that runs jobs lives outside the page, which only mirrors it.
import type { RecentDataset } from "./host.ts";
import type { Failure, Method, Params, Progress, Result } from "./index.ts";

interface JobKind {
  /** The call's parameters that name the job's datasets, given the ids they were opened under. */
  datasetParams(ids: number[]): object;
  /** The call that finds such a job, unfinished, in its output folder. */
  findUnfinished: Method;
}

export const JOB_KINDS = {
  tokenize: { datasetParams: () => ({}), findUnfinished: "unfinished" },
  convert: { datasetParams: ([dataset]) => ({ dataset }), findUnfinished: "unfinished_export" },
  clean: { datasetParams: ([dataset]) => ({ dataset }), findUnfinished: "unfinished_export" },
  mix: { datasetParams: () => ({}), findUnfinished: "unfinished_mix" },
} satisfies { [M in Method]?: JobKind };

export type JobMethod = keyof typeof JOB_KINDS;
export type JobOptions<M extends JobMethod> = Omit<Params<M>, "dataset">;

export type JobRequest<M extends JobMethod = JobMethod> = {
  [K in M]: {
    /** Chosen by the page, so that it knows its job before the queue answers. */
    id: string;
    method: K;
    options: JobOptions<K>;
    /** The job opens these itself when its turn comes, so it does not depend on what any page has open. */
    datasets: Params<K> extends { dataset: number } ? [RecentDataset] : [];
  };
}[M];

export type JobState<M extends JobMethod = JobMethod> =
  | { is: "waiting" }
  | { is: "running"; progress: Progress | null; warnings: string[] }
  | { is: "finished"; report: Result<M> }
  | { is: "failed" | "cancelled"; failure: Failure; resumable: boolean };

export type Job<M extends JobMethod = JobMethod> = { [K in M]: JobRequest<K> & { state: JobState<K> } }[M];

export type JobEvent =
  /** The whole queue, for a page that has just loaded. */
  | { type: "jobs"; jobs: Job[] }
  | { type: "job-changed"; job: Job }
  /** May be dropped, since the next one replaces it. */
  | { type: "job-progress"; id: string; progress: Progress }
  | { type: "job-removed"; id: string };

export const FOLDER_IN_USE: Failure = {
  code: "output-busy",
  message: "A job in the queue writes to this folder.",
  hint: "Wait for it to end, or choose another folder.",
};

export function isJobMethod(method: string): method is JobMethod {
  return Object.hasOwn(JOB_KINDS, method);
}

export function isPending({ state }: Job): boolean {
  return state.is === "waiting" || state.is === "running";
}

/** The request that continues a job. With `overwrite` it could replace the work that it is meant to keep. */
export function resumed({ id, method, options, datasets }: JobRequest): JobRequest {
  return { id, method, options: { ...options, overwrite: false, resume: true }, datasets } as JobRequest;
}

/** Compares spellings only. The engine's lock is what keeps two jobs out of one folder. */
export function writesTo({ options }: JobRequest, folder: string): boolean {
  const trimmed = (path: string): string => path.replace(/(?<![\\/])[\\/]+$/, "");
  return trimmed(options.out) === trimmed(folder);
}

/** The list after the event. The queue and its mirrors all use this, so they cannot disagree. */
export function applyJobEvent(jobs: Job[], event: JobEvent): Job[] {
  switch (event.type) {
    case "jobs":
      return event.jobs;
    case "job-changed":
      return jobs.some(({ id }) => id === event.job.id)
        ? jobs.map((job) => (job.id === event.job.id ? event.job : job))
        : [...jobs, event.job];
    case "job-progress":
      return jobs.map((job) =>
        job.id === event.id && job.state.is === "running"
          ? { ...job, state: { ...job.state, progress: event.progress } }
          : job,
      );
    case "job-removed":
      return jobs.filter(({ id }) => id !== event.id);
  }
}
