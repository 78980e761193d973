// Slurm's own commands. The queue is the only record of what was submitted: a job is found again by its name.

import { spawnSync } from "node:child_process";
import { FailureError } from "../../contract/host.ts";

export interface QueuedJob {
  /** The job's id. For a task, the id of its array. */
  job: string;
  /** Null for the merge. */
  task: number | null;
  state: string;
  reason: string;
}

const MAX_OUTPUT_BYTES = 64 << 20;

function run(program: string, args: string[], hint: string, input = ""): string {
  // These would narrow or reshape what squeue and scancel see.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SCANCEL)_/.test(name)));
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    input,
    env,
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  if (status === 0) return stdout;
  if (error && "code" in error && error.code === "ENOENT") {
    throw new FailureError({
      code: "not-found",
      message: `Slurm's ${program} is not on the PATH.`,
      hint: "Run this on a login node. With another scheduler, run `shardscope tokenize --task I/N` and then `merge`.",
    });
  }
  const cause = stderr?.trim().replaceAll(`${program}: error: `, "").replaceAll("\n", "; ") || error?.message;
  throw new FailureError({ code: "scheduler", message: `${program} failed: ${cause ?? "it gave no reason"}.`, hint });
}

export const mergeName = (name: string): string => `${name}-merge`;

/** A job that is completing has ended, though its processes may not have yet. */
export const isAlive = ({ state }: QueuedJob): boolean => state !== "COMPLETING";

const on = (cluster: string | undefined): string[] => (cluster === undefined ? [] : [`--clusters=${cluster}`]);

export function queued(name: string, cluster: string | undefined): QueuedJob[] {
  const args = ["--noheader", "--all", "--array", `--name=${name},${mergeName(name)}`, "--format=%F|%K|%T|%r"];
  const lines = run(
    "squeue",
    [...on(cluster), ...args],
    "Run this again once `squeue` works. What is queued stays queued.",
  ).split("\n");
  return lines.flatMap((line) => {
    const [job = "", task = "", state = "", reason = ""] = line.trim().split("|");
    return /^\d+$/.test(job) ? [{ job, task: /^\d+$/.test(task) ? Number(task) : null, state, reason }] : [];
  });
}

/** Returns the job's id. */
export function submit(script: string, options: string[], hint: string): string {
  // A site's plug-ins may print lines of their own, and a cluster's name may follow the id.
  const output = run("sbatch", ["--parsable", ...options], hint, script);
  const job = /^(\d+)(;.*)?$/m.exec(output)?.[1];
  if (job) return job;
  throw new FailureError({ code: "scheduler", message: `sbatch gave no job id, but "${output.trim()}".`, hint });
}

export function cancelIfPending(job: string, cluster: string | undefined): void {
  run(
    "scancel",
    [...on(cluster), "--quiet", "--state=PENDING", job],
    `Cancel job ${job} yourself, and run this again.`,
  );
}
