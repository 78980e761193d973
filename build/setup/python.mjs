// Python serves only the linter, the interop tests and the benchmark. Neither `npm start` nor `npm test` needs it.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { cacheFolder } from "../cache-folder.mjs";
import { announce } from "../failure.mjs";
import { root } from "../project.mjs";
import { outputOf, run } from "../subprocess.mjs";
import { ensureSystem } from "./system.mjs";

const ON_WINDOWS = process.platform === "win32";
const PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];

/**
 * Named after the requirements, so that a change of version makes a new one.
 * @param {string} requirements
 */
function folderFor(requirements) {
  const digest = createHash("sha256")
    .update(readFileSync(join(root, requirements)))
    .digest("hex");
  return join(cacheFolder(), `python-${digest.slice(0, 12)}`);
}

/** @param {string} requirements */
const failureOf = (requirements) =>
  `The Python packages in ${requirements} did not install. Fix what is reported above and try again.`;

/**
 * A virtual environment in the cache folder.
 * @param {string} requirements A pip requirements file, relative to the project's root.
 * @returns {Promise<string>} Its interpreter.
 */
export async function ensurePython(requirements) {
  const folder = folderFor(requirements);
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
  await run([base, "-m", "venv", "--clear", folder], failureOf(requirements));
  await run([python, ...PIP_INSTALL, "-r", requirements], failureOf(requirements));
  writeFileSync(finished, "");
  return python;
}

/**
 * Just the packages listed, without their dependencies, to lay over an environment and leave it as it is.
 * @param {string} python What `ensurePython` gave.
 * @param {string} requirements
 * @returns {Promise<string>} A folder for PYTHONPATH.
 */
export async function ensureOverlay(python, requirements) {
  const folder = join(python, "..", "..", basename(folderFor(requirements)));
  const finished = join(folder, "finished");
  if (existsSync(finished)) return folder;

  announce(`Installing ${requirements} into ${folder}.`);
  rmSync(folder, { recursive: true, force: true });
  const flags = ["--no-deps", "--no-compile", "--target", folder];
  await run([python, ...PIP_INSTALL, ...flags, "-r", requirements], failureOf(requirements));
  writeFileSync(finished, "");
  return folder;
}
