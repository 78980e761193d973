import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const nativeFolder = join(root, "native");
export const packagingFolder = join(root, "build", "packaging");
export const addonFile = join(root, "out", "native", "shardscope.node");
export const cliFile = join(root, "out", "cli", "shardscope.cjs");

/**
 * The command that runs a program from `node_modules`. Going through Node avoids the shims, which need a shell on Windows.
 * @param {string} name
 * @param {string} [program]
 * @param {string} [project] The folder that holds `node_modules`.
 * @returns {string[]}
 */
export function packageProgram(name, program = name, project = root) {
  const folder = join(project, "node_modules", name);
  /** @type {{ bin: string | Record<string, string> }} */
  const { bin } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const script = typeof bin === "string" ? bin : bin[program];
  if (!script) throw new Error(`The package ${name} has no program named ${program}.`);
  return [process.execPath, join(folder, script)];
}
