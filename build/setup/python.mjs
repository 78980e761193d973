// Python serves only the linter, the interop tests and the benchmark. Neither `npm start` nor `npm test` needs it.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../cache-folder.mjs";
import { announce } from "../failure.mjs";
import { root } from "../project.mjs";
import { outputOf, run } from "../subprocess.mjs";
import { ensureSystem } from "./system.mjs";

const ON_WINDOWS = process.platform === "win32";

/**
 * A virtual environment in the cache folder, named after the requirements so that a change of version makes a new one.
 * @param {string} requirements A pip requirements file, relative to the project's root.
 * @returns {Promise<string>} Its interpreter.
 */
export async function ensurePython(requirements) {
  const digest = createHash("sha256")
    .update(readFileSync(join(root, requirements)))
    .digest("hex");
  const folder = join(cacheFolder(), `python-${digest.slice(0, 12)}`);
  const python = join(folder, ON_WINDOWS ? "Scripts/python.exe" : "bin/python");
  const finished = join(folder, "finished");
  if (existsSync(finished) && existsSync(python)) return python;

  const base = process.env.PYTHON || (ON_WINDOWS ? "python" : "python3");
  await ensureSystem({
    what: "Python 3.11 or later with venv (set PYTHON to use one that is not the default)",
    isMet: () => outputOf([base, "-c", "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))"]) !== undefined,
    packages: { "apt-get": ["python3-venv"], dnf: ["python3"], pacman: ["python"], brew: ["python"] },
  });
  announce(`Installing ${requirements} into ${folder}.`);
  const failure = `The Python packages in ${requirements} did not install. Mend what is reported above and try again.`;
  await run([base, "-m", "venv", "--clear", folder], failure);
  await run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", requirements], failure);
  writeFileSync(finished, "");
  return python;
}
