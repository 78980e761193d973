import { existsSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../cache-folder.mjs";
import { announce } from "../failure.mjs";
import { installFromConda } from "./conda.mjs";
import { ensureSystem, isOnPath } from "./system.mjs";

const VERSION = "1.7.12";

/** @returns {Promise<string>} The program. Debian has no package of it, so micromamba is tried first. */
export async function ensureActionlint() {
  const prefix = join(cacheFolder(), `actionlint-${VERSION}`);
  const cached = join(prefix, "bin", "actionlint");
  if (existsSync(cached)) return cached;
  if (!isOnPath("actionlint") && process.platform !== "win32" && isOnPath("micromamba")) {
    announce("Installing actionlint from conda-forge, with micromamba.");
    await installFromConda(prefix, "actionlint", `actionlint=${VERSION}`);
    return cached;
  }
  await ensureSystem({
    what: "actionlint (https://github.com/rhysd/actionlint)",
    isMet: () => isOnPath("actionlint"),
    packages: { pacman: ["actionlint"], brew: ["actionlint"] },
  });
  return "actionlint";
}
