import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const NOT_SOURCE = /^(target|node_modules|fuzz)$|\.test\.tsx?$/;

/**
 * @param {string} path
 * @returns {string[]} One line for each source file at or under `path`.
 */
function describe(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isDirectory()) return [`${path} ${stats.size} ${stats.mtimeMs}`];
  return readdirSync(path)
    .filter((name) => !NOT_SOURCE.test(name))
    .sort()
    .flatMap((name) => describe(join(path, name)));
}

/**
 * Calls `build` unless the outputs exist and were built from the inputs as they are now.
 * @param {{ inputs: string[], outputs: string[], stamp: string }} step `stamp` is a file that remembers the inputs.
 * @param {() => Promise<void>} build
 */
export async function buildIfStale({ inputs, outputs, stamp }, build) {
  // Taken before the build, so that a file edited during it is built again next time.
  const fingerprint = createHash("sha256").update(inputs.flatMap(describe).join("\n")).digest("hex");
  if ([stamp, ...outputs].every(existsSync) && readFileSync(stamp, "utf8") === fingerprint) return;
  rmSync(stamp, { force: true });
  await build();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, fingerprint);
}
