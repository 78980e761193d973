// The batch scripts, and the options that go with them.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ArrayOptions } from "../../contract/index.ts";
import { pathWord, shellWord, tokenizeWords } from "../../presentation/command.ts";

/** How to start this very Shardscope, and where. */
export interface Launcher {
  words: string[];
  /** The packaged app's Node is Electron, which opens a window unless it is told not to. */
  isElectron: boolean;
  /** Relative paths and patterns go to the tasks as they were typed. */
  folder: string;
}

export function thisLauncher(): Launcher {
  const [isElectron, folder] = ["electron" in process.versions, process.cwd()];
  // The packaged command also works on a node that lacks the desktop's libraries, if that has Node.
  const packaged = join(dirname(process.execPath), "shardscope");
  const isPackaged = isElectron && packaged !== process.execPath && existsSync(packaged);
  return { words: isPackaged ? [packaged] : [process.execPath, __filename], isElectron, folder };
}

export interface Resources {
  partition?: string;
  account?: string;
  time?: string;
  mem?: string;
  cpusPerTask?: number;
  maxRunning?: number;
  sbatch?: string[];
}

/** [0, 1, 2, 5] as "0-2,5". */
export function ranges(numbers: number[]): string {
  const starts = numbers.filter((number, place) => numbers[place - 1] !== number - 1);
  const ends = numbers.filter((number, place) => numbers[place + 1] !== number + 1);
  return starts.map((start, run) => (start === ends[run] ? start : `${start}-${ends[run]}`)).join(",");
}

function given(options: Record<string, string | number | undefined>): string[] {
  return Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`]));
}

export function mergeOptions(name: string, { partition, account, time, mem, sbatch = [] }: Resources): string[] {
  // The name comes last, since it is how a later run finds the job.
  return [...given({ partition, account, time, mem }), ...sbatch, `--job-name=${name}`];
}

export function arrayOptions(name: string, tasks: number[], resources: Resources): string[] {
  const array = ranges(tasks) + (resources.maxRunning === undefined ? "" : `%${resources.maxRunning}`);
  return [...given({ array, "cpus-per-task": resources.cpusPerTask }), ...mergeOptions(name, resources)];
}

/** sbatch reads quotes and backslashes in a directive, and expands nothing. */
function directive(option: string): string {
  return `#SBATCH ${/^[\w@%+=:,./-]+$/.test(option) ? option : `"${option.replace(/["\\]/g, "\\$&")}"`}`;
}

function script(launcher: Launcher, options: string[], words: string[], expansions = ""): string {
  const lines = [
    "#!/bin/sh",
    ...options.map(directive),
    `cd ${shellWord(launcher.folder)} || exit 2`,
    ...(launcher.isElectron ? ["export ELECTRON_RUN_AS_NODE=1"] : []),
    `exec ${[...launcher.words, ...words].map(shellWord).join(" ")}${expansions}`,
  ];
  // sbatch refuses a script with CR LF in it, which a marker between documents may hold.
  return `${lines.join("\n").replaceAll("\r\n", "\r''\n")}\n`;
}

export function taskScript(launcher: Launcher, { job, tasks }: ArrayOptions, directives: string[] = []): string {
  // Without cgroups a task would see, and take, every core of its node.
  const threads = job.threads === null ? ` --threads "\${SLURM_CPUS_ON_NODE:-1}"` : "";
  return script(launcher, directives, tokenizeWords(job), ` --task "$SLURM_ARRAY_TASK_ID/${tasks}"${threads}`);
}

export function mergeScript(launcher: Launcher, out: string): string {
  return script(launcher, [], ["merge", pathWord(out)]);
}
