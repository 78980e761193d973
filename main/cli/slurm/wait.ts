// Follows the queue and the folder until the dataset is merged, or no queued job can finish it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FailureError } from "../../contract/host.ts";
import type { ArrayStatus } from "../../contract/index.ts";
import { byteSize, clock, compact, exact } from "../../presentation/wording.ts";
import { ProgressDisplay } from "../progress.ts";
import { COULD_NOT_RUN, INTERRUPTS, type Session } from "../session.ts";
import { printFailure, tell } from "../terminal.ts";
import { clusterOf } from "./sbatch-options.ts";
import { isAlive, type QueuedJob, queued } from "./scheduler.ts";
import { ranges } from "./script.ts";
import { logName, type Submission, type SubmissionRequest } from "./submission.ts";

/** The controller is shared by all users, so polling slows down as the job runs longer. */
const POLL_SECONDS = { min: 1, max: 20, shareOfElapsed: 0.05 };
/** A busy controller fails to answer now and then. */
const MAX_FAILED_POLLS = 5;
const MAX_FAILURES_LISTED = 5;
const AGAIN = "Fix the cause and run the same command again: it submits only what is unfinished.";

/** The last message in a failed job's log, and the log's path. */
function lastLogMessage(log: string): string {
  let lines: string[];
  try {
    lines = readFileSync(log, "utf8").trimEnd().split("\n");
  } catch {
    return `it left no log at ${log}, so it was cancelled before it began, or its node cannot write there.`;
  }
  // Slurm's line names the time limit or the memory, where the task knows only that it was cancelled.
  const slurms = lines.findLast((line) => /^(slurmstepd\S*|\[\d\S*\]) error: /.test(line))?.replace(/^.*? error: /, "");
  const at = lines.findLastIndex((line) => line.startsWith("error["));
  const ours = at < 0 ? undefined : `${lines[at]?.replace(/^\S+ /, "")} ${lines[at + 1]?.trim() ?? ""}`;
  const other = lines.findLast((line) => line !== "" && !/^\w+ \d+% /.test(line));
  return `${slurms ?? ours ?? other ?? "it gave no reason, so it was probably killed."} (${log})`;
}

function describeTasks(tasks: number, { unfinished }: ArrayStatus, queue: QueuedJob[], failed: number): string {
  const open = new Set<number | null>(unfinished.length > 0 ? unfinished : [null]);
  const alive = queue.filter((entry) => open.has(entry.task) && isAlive(entry));
  const pending = alive.filter(({ state }) => state === "PENDING");
  const reason = pending[0] && pending[0].reason !== "None" ? ` (${pending[0].reason})` : "";
  const parts =
    unfinished.length === 0
      ? [pending.length > 0 && `merge pending${reason}`]
      : [
          alive.length > pending.length && `${exact(alive.length - pending.length)} running`,
          pending.length > 0 && `${exact(pending.length)} pending${reason}`,
          failed > 0 && `${exact(failed)} failed`,
        ];
  return [`${exact(tasks - unfinished.length)}/${exact(tasks)} tasks`, ...parts.filter(Boolean)].join(", ");
}

function leave(): void {
  process.stderr.write(process.stderr.isTTY ? "\n" : "");
  const hint = "The jobs go on. The same command waits for them again, and `scancel` ends them.";
  printFailure({ code: "cancelled", message: "Stopped waiting.", hint });
  process.exit(COULD_NOT_RUN);
}

export async function waitForMerge(
  session: Session,
  { array, name, resources }: SubmissionRequest,
  submission: Submission,
): Promise<void> {
  const [display, started, told] = [new ProgressDisplay(), performance.now(), new Set<number>()];
  const jobs = new Map<number | null, string | null>(submission.submitted.map((task) => [task, submission.arrayJob]));
  jobs.set(null, submission.mergeJob);
  const fate = (task: number | null): string =>
    lastLogMessage(join(submission.logs, logName(jobs.get(task) ?? "", task)));
  let [silences, first]: [number, { seconds: number; bytes: number } | undefined] = [0, undefined];
  for (const signal of INTERRUPTS) process.on(signal, leave);
  try {
    for (let seconds = 0; ; seconds = (performance.now() - started) / 1000) {
      const { min, max, shareOfElapsed } = POLL_SECONDS;
      await sleep(1000 * Math.min(max, Math.max(min, seconds * shareOfElapsed)));
      let queue: QueuedJob[];
      try {
        [queue, silences] = [queued(name, clusterOf(resources.sbatch)), 0];
      } catch (error) {
        if (++silences < MAX_FAILED_POLLS) continue;
        throw error;
      }
      const status = await session.call("task_status", { out: array.job.out });
      const alive = new Set<number | null>();
      for (const entry of queue.filter(isAlive)) {
        alive.add(entry.task);
        jobs.set(entry.task, entry.job);
      }
      // A job that is completing may not have finished writing its log.
      const present = new Set(queue.map(({ task }) => task));
      const failed = status.unfinished.filter((task) => !present.has(task));
      for (const task of failed.filter((task) => !told.has(task))) {
        if (told.add(task).size > MAX_FAILURES_LISTED) continue;
        display.clear();
        tell("warning", [`Task ${task} failed: ${fate(task)}`]);
      }

      if (status.merged && !alive.has(null)) return;
      if (failed.length > 0 && failed.length === status.unfinished.length) {
        const which = failed.length === 1 ? `Task ${failed[0]}` : `Tasks ${ranges(failed)}`;
        const message = `${which} of ${array.tasks} failed, so nothing is merged. The logs are in ${submission.logs}.`;
        throw new FailureError({ code: "unfinished", message, hint: AGAIN });
      }
      if (status.unfinished.length === 0 && !present.has(null)) {
        throw new FailureError({ code: "unfinished", message: `The merge failed: ${fate(null)}`, hint: AGAIN });
      }

      // The rate leaves out the wait for the first node, and what earlier runs did.
      if (!first || status.bytesDone <= first.bytes) first = { seconds, bytes: status.bytesDone };
      const rate = (status.bytesDone - first.bytes) / (seconds - first.seconds);
      const [share, left] = [status.bytesDone / Math.max(1, status.bytesTotal), status.bytesTotal - status.bytesDone];
      display.draw(status.unfinished.length > 0 ? "tokenizing" : "merging", share, seconds + min, [
        describeTasks(array.tasks, status, queue, failed.length),
        ...(rate > 0 && left > 0 ? [`${byteSize(rate)}/s`, `${clock(left / rate)} left`] : []),
        `${compact(status.tokens)} tokens`,
      ]);
    }
  } finally {
    display.clear();
    for (const signal of INTERRUPTS) process.off(signal, leave);
  }
}
