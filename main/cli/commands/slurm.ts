import { type Command, InvalidArgumentError, Option } from "commander";
import { pathWord, shellWord } from "../../presentation/command.ts";
import { counted } from "../../presentation/wording.ts";
import { wholeNumber, withCommonFlags } from "../flags.ts";
import { type JobFlags, jobOptions, withJobFlags } from "../job-flags.ts";
import { printMerged } from "../job-report.ts";
import type { Session } from "../session.ts";
import { clusterOf, ensureUsable } from "../slurm/sbatch-options.ts";
import { queued } from "../slurm/scheduler.ts";
import { arrayOptions, type Resources, ranges, taskScript, thisLauncher } from "../slurm/script.ts";
import { jobName, type Submission, submitRest } from "../slurm/submission.ts";
import { waitForMerge } from "../slurm/wait.ts";
import { oneLine, print, printJson, tell } from "../terminal.ts";

type SlurmFlags = JobFlags & Resources & { tasks: number; wait?: boolean; print?: boolean };

/** The value must fit on one #SBATCH line. */
function slurmValue(text: string): string {
  if (/^[^\r\n]+$/.test(text)) return text;
  throw new InvalidArgumentError("It takes one line of text.");
}

function sbatchOption(text: string, earlier: string[] = []): string[] {
  if (/^--\w/.test(text)) return [...earlier, slurmValue(text)];
  throw new InvalidArgumentError("It takes one long option of sbatch, as in --sbatch=--qos=high.");
}

export function slurm(program: Command, session: Session): void {
  const command = withJobFlags(program.command("slurm"))
    .description("tokenize as a Slurm job array, then merge; a rerun submits only what is unfinished")
    .requiredOption("--tasks <n>", "how many shares to cut the corpus into", wholeNumber(1))
    .option("--partition <name>", "passed to sbatch", slurmValue)
    .option("--account <name>", "passed to sbatch", slurmValue)
    .option("--time <limit>", "for each task, such as 2:00:00", slurmValue)
    .option("--cpus, --cpus-per-task <n>", "a task runs this many threads", wholeNumber(1))
    .option("--mem <size>", "for each task, such as 8G", slurmValue)
    .option("--max-running <n>", "how many tasks may run at once", wholeNumber(1))
    .option("--sbatch <option>", "any other option of sbatch, such as --sbatch=--qos=high; repeatable", sbatchOption)
    .option("--wait", "show the tasks' progress, and end when the dataset is merged")
    .addOption(new Option("--print", "print the array's script, and submit nothing").conflicts("wait"))
    .addOption(new Option("--resume", "tasks always resume").hideHelp());

  const example = "corpus/ --out shards/ --tasks 64 --partition cpu --time 2:00:00 --cpus-per-task 16 --wait";
  withCommonFlags(command, example).action(async (inputs: string[], flags: SlurmFlags) => {
    ensureUsable(flags.sbatch);
    const array = { job: { ...jobOptions(inputs, flags), resume: false }, tasks: flags.tasks };
    const { out } = flags;
    const launcher = thisLauncher();
    const found = await session.call("prepare_tasks", { array, claim: false });
    const name = jobName(out, found);
    if (flags.print) {
      const tasks = found.unfinished.length > 0 ? found.unfinished : [...Array(flags.tasks).keys()];
      const script = taskScript(launcher, array, arrayOptions(name, tasks, flags));
      if (flags.json) printJson({ script });
      else process.stdout.write(script);
      return tell("note", [`Once its tasks have finished, run: shardscope merge ${shellWord(pathWord(out))}`]);
    }

    // Asked before anything is written, so that a machine without Slurm is left as it was.
    const queue = found.merged ? [] : queued(name, clusterOf(flags.sbatch));
    const status = await session.call("prepare_tasks", { array, claim: true });
    const request = { array, name, resources: flags, launcher };
    const submission = submitRest(request, queue, status);
    if (!flags.wait) return flags.json ? printJson(submission) : print(...describe(submission, flags).map(oneLine));

    tell("note", describe(submission, flags));
    if (!status.merged) await waitForMerge(session, request, submission);
    printMerged({ ...(await session.call("merge", { out })), ...submission }, flags);
  });
}

function describe({ arrayJob, mergeJob, submitted, alreadyQueued, logs }: Submission, flags: SlurmFlags): string[] {
  if (mergeJob === null) return [`${flags.out} is finished and merged. Nothing was submitted.`];
  const finished = flags.tasks - submitted.length - alreadyQueued.length;
  const listed = (tasks: number[]): string => `${counted(tasks.length, "task")} (${ranges(tasks)})`;
  return [
    ...(finished > 0 ? [`Already finished: ${counted(finished, "task")}.`] : []),
    ...(alreadyQueued.length > 0 ? [`Already queued: ${listed(alreadyQueued)}.`] : []),
    ...(arrayJob === null ? [] : [`Submitted ${listed(submitted)} as job ${arrayJob}.`]),
    `The merge is job ${mergeJob}. The logs go to ${logs}.`,
  ];
}
