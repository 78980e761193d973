// The user's own options of sbatch that Shardscope has to know about.
import { FailureError } from "../../contract/host.ts";

/** sbatch takes any unambiguous start of a long option. These are the shortest. */
const SHORTEST = { dependency: "dep", clusters: "cluster", array: "ar" };

type Known = keyof typeof SHORTEST;

function isOption(name: Known, option: string): boolean {
  const typed = option.slice(2).split("=")[0] ?? "";
  return typed.startsWith(SHORTEST[name]) && name.startsWith(typed);
}

/** The last one wins. */
function givenValue(name: Known, options: string[]): string | undefined {
  return options.findLast((option) => isOption(name, option))?.replace(/^[^=]*=?/, "");
}

export function ensureUsable(options: string[] = []): void {
  if (givenValue("array", options) !== undefined) {
    const hint = "Use --tasks for its size, and --max-running for its limit.";
    throw new FailureError({ code: "bad-option", message: "--sbatch cannot set the array.", hint });
  }
  const cluster = clusterOf(options);
  if (cluster === "all" || cluster?.includes(",")) {
    const message = "The tasks and their merge must run on one cluster.";
    throw new FailureError({ code: "bad-option", message, hint: "Name one in --sbatch=--clusters=NAME." });
  }
}

/** The cluster that sbatch submits to, if it is not the one that squeue and scancel would ask. */
export function clusterOf(options: string[] = []): string | undefined {
  return givenValue("clusters", options) || process.env.SBATCH_CLUSTERS || undefined;
}

/** The options, with one dependency that waits for the end of `jobs`, and for what the user named if `keepsOwn`. */
export function waitingFor(jobs: string[], options: string[], keepsOwn: boolean): string[] {
  const own = keepsOwn ? givenValue("dependency", options) : undefined;
  // With afterok, one failed task would block the merge for ever. This way the merge runs and names that task.
  const ours = jobs.length > 0 && `afterany:${[...new Set(jobs)].join(":")}`;
  // Slurm cannot join "any of" with "all of". A task that starts too early finds its earlier run, and says so.
  const all = own?.includes("?") ? [own] : [own, ours].filter(Boolean);
  const others = options.filter((option) => !isOption("dependency", option));
  return all.length > 0 ? [...others, `--dependency=${all.join(",")}`] : others;
}
