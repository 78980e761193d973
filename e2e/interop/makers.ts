import { join } from "node:path";
import { TaskFailure } from "../../build/failure.mjs";
import { python } from "./pipelines.ts";
import { run } from "./run.ts";

/**
 * Runs a script of this folder with the packages of requirements-makers.txt, and gives what it printed.
 * makers.py says how to import them.
 */
export function withMakers(script: string, ...args: string[]): Promise<string> {
  const packages = process.env.SHARDSCOPE_MAKERS;
  if (!packages) throw new TaskFailure("SHARDSCOPE_MAKERS is not set. Start this with `npm run test:interop`.");
  const scripts = ["makers.py", script].map((name) => join(import.meta.dirname, name));
  return run([python(), ...scripts, ...args], { PYTHONPATH: packages, HF_HUB_OFFLINE: "1" });
}
