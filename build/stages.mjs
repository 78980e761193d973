import { announce, TaskFailure } from "./failure.mjs";

/** @typedef {Record<string, (args: string[]) => Promise<boolean>>} Stages Each says whether it passed. */

/**
 * Runs every stage, even after one has failed. If the first argument names a stage, runs only that, with the rest.
 * @param {Stages} stages
 * @param {string[]} args
 */
export async function runStages(stages, [only, ...rest]) {
  if (only !== undefined && !Object.hasOwn(stages, only)) {
    throw new TaskFailure(`There is no stage named "${only}". Choose from: ${Object.keys(stages).join(", ")}.`);
  }
  const failed = [];
  for (const [name, stage] of Object.entries(stages)) {
    if (only !== undefined && name !== only) continue;
    announce(`Running ${name}.`);
    if (!(await stage(rest))) failed.push(name);
  }
  if (failed.length > 0) throw new TaskFailure(`Failed: ${failed.join(", ")}. The reasons are printed above.`);
}
