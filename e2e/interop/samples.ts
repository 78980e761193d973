import { resolve } from "node:path";
import type { TestContext } from "vitest";

/** The path of a public file that the project does not hold. Without their folder, the test is skipped. */
export function sample(name: string, context: Pick<TestContext, "skip">): string {
  const folder = process.env.SHARDSCOPE_SAMPLES;
  if (!folder) return context.skip(`needs ${name} from the folder that SHARDSCOPE_SAMPLES names`);
  return resolve(process.env.INIT_CWD ?? "", folder, name);
}
