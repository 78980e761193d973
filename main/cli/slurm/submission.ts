// Queues whatever is neither finished nor queued, and a merge behind all of it.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { ArrayOptions, ArrayStatus } from "../../contract/index.ts";
import { shellWord } from "../../presentation/command.ts";
import { clusterOf, waitingFor } from "./sbatch-options.ts";
import { cancelIfPending, isAlive, mergeName, type QueuedJob, submit } from "./scheduler.ts";
import { arrayOptions, type Launcher, mergeOptions, mergeScript, type Resources, taskScript } from "./script.ts";

export interface Submission {
  /** Null when no task had to be submitted. */
  arrayJob: string | null;
  /** Null when the folder is merged. */
  mergeJob: string | null;
  submitted: number[];
  alreadyQueued: number[];
  /** The folder of the jobs' output. */
  logs: string;
}

export interface SubmissionRequest {
  array: ArrayOptions;
  name: string;
  resources: Resources;
  launcher: Launcher;
}

/** Hidden, so that it is never taken for a part of a corpus or a dataset. */
export const logFolder = (out: string): string => resolve(out, ".shardscope-logs");
export const logName = (job: string, task: number | string | null): string =>
  task === null ? `merge.${job}.log` : `task-${task}.${job}.log`;

/** The folder's path with symbolic links resolved, even if it does not exist yet. */
function realFolderPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realFolderPath(dirname(path)), basename(path));
}

/** Depends only on the job and its folder, so that a later run finds the job again. */
export function jobName(out: string, { id }: ArrayStatus): string {
  const folder = realFolderPath(resolve(out));
  return `shardscope-${createHash("sha256").update(join(folder, id)).digest("hex").slice(0, 10)}`;
}

function submitLogged(script: string, options: string[], logs: string, isArray: boolean, hint: string): string {
  if (!logs.includes("\\")) {
    const log = isArray ? logName("%A", "%a") : logName("%j", null);
    return submit(script, [`--output=${join(logs.replaceAll("%", "%%"), log)}`, ...options], hint);
  }
  // Slurm fills in no job's number where the path has a backslash. The script does, and Slurm's own remarks are lost.
  const log = isArray ? logName("$SLURM_ARRAY_JOB_ID", "$SLURM_ARRAY_TASK_ID") : logName("$SLURM_JOB_ID", null);
  const redirected = script.replace("\n", () => `\nexec >${shellWord(logs)}/"${log}" 2>&1\n`);
  return submit(redirected, ["--output=/dev/null", ...options], hint);
}

/** `queue` must be older than `status`, or a task that finished between the two would seem to have failed. */
export function submitRest(request: SubmissionRequest, queue: QueuedJob[], status: ArrayStatus): Submission {
  const { array, name, resources, launcher } = request;
  const [logs, tasks] = [logFolder(array.job.out), queue.filter(({ task }) => task !== null)];
  const alive = new Set(tasks.filter(isAlive).map(({ task }) => task));
  const submitted = status.unfinished.filter((task) => !alive.has(task));
  const alreadyQueued = status.unfinished.filter((task) => alive.has(task));
  const merges = queue.filter((entry) => entry.task === null && isAlive(entry));
  if (status.merged || (submitted.length === 0 && merges[0])) {
    return { arrayJob: null, mergeJob: merges[0]?.job ?? null, submitted, alreadyQueued, logs };
  }

  mkdirSync(logs, { recursive: true });
  let arrayJob: string | null = null;
  if (submitted.length > 0) {
    // A merge that was queued earlier would not wait for the new tasks.
    for (const { job } of merges.filter(({ state }) => state === "PENDING"))
      cancelIfPending(job, clusterOf(resources.sbatch));
    const ending = tasks.filter((entry) => !isAlive(entry)).map(({ job, task }) => `${job}_${task}`);
    // The job has already claimed the folder. A task left over from it must not overwrite a later job's output.
    const script = taskScript(launcher, { ...array, job: { ...array.job, overwrite: false } });
    const options = waitingFor(ending, arrayOptions(name, submitted, resources), true);
    const hint = "Check --partition, --account, --time, --mem, --cpus-per-task, and --tasks against MaxArraySize.";
    arrayJob = submitLogged(script, options, logs, true, hint);
  }
  const arrays = [...tasks.map(({ job }) => job), ...(arrayJob ? [arrayJob] : [])];
  // The tasks have waited for whatever the user named.
  const options = waitingFor(arrays, mergeOptions(mergeName(name), resources), arrays.length === 0);
  const hint = "Only the merge is not queued. Run this again, or run `shardscope merge` once the tasks have finished.";
  const mergeJob = submitLogged(mergeScript(launcher, array.job.out), options, logs, false, hint);
  return { arrayJob, mergeJob, submitted, alreadyQueued, logs };
}
