import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { announce, TaskFailure } from "../failure.mjs";
import { root } from "../project.mjs";
import { run } from "../subprocess.mjs";
import { isAtLeast } from "./version.mjs";

/**
 * Vite and Electron's installer `require` ES modules, which Node allows from 20.19 and again from 22.12.
 * @param {string} version
 */
export function checkNodeVersion(version) {
  if (isAtLeast(version, version.startsWith("20.") ? "20.19" : "22.12")) return;
  throw new TaskFailure(`Node ${version} will not do: install 20.19+ or 22.12+ from https://nodejs.org and try again.`);
}

/**
 * @param {string} lockfile
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function packagesIn(lockfile) {
  return existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, "utf8")).packages : {};
}

/**
 * Reads npm's own record of what it installed, so a package added by hand does not cause a reinstall.
 * @param {string} project
 */
export function packagesAreInstalled(project) {
  const installed = packagesIn(join(project, "node_modules", ".package-lock.json"));
  return Object.entries(packagesIn(join(project, "package-lock.json"))).every(
    ([path, { version, optional }]) => !path || (installed[path] ? installed[path].version === version : optional),
  );
}

/**
 * Goes through the npm that started this script, if one did: Windows cannot start npm's shim without a shell.
 * @param {string[]} args
 */
export function npm(...args) {
  return [...(process.env.npm_execpath ? [process.execPath, process.env.npm_execpath] : ["npm"]), ...args];
}

/** @param {string} [project] The folder of a `package-lock.json`. */
export async function ensureNodePackages(project = root) {
  checkNodeVersion(process.versions.node);
  if (packagesAreInstalled(project)) return;
  announce("Installing the npm packages.");
  // npm hands its own settings down to scripts, and this one may be running under `npm install --global`.
  const here = ["--global=false", "--location=project", "--dry-run=false", "--include=dev", "--include=optional"];
  await run(
    npm("ci", ...here, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"),
    "The npm packages did not install. Fix what npm reports above and try again.",
    { cwd: project },
  );
}
