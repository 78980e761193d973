// `npm run package`: the desktop app and the command line, for the system that this runs on.
import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { condaElectronFolder } from "../desktop.mjs";
import { announce, TaskFailure } from "../failure.mjs";
import { packageProgram, packagingFolder, root } from "../project.mjs";
import { fetchElectron } from "../setup/electron.mjs";
import { ensureNodePackages, npm } from "../setup/node.mjs";
import { run } from "../subprocess.mjs";
import { linkAgainstOldGlibc } from "./glibc.mjs";
import { archiveForLinux } from "./linux.mjs";
import { buildPayload } from "./payload.mjs";

/**
 * @typedef {object} Release
 * @property {string} version
 * @property {string} description
 * @property {string} out The folder that the packages go to.
 * @property {boolean} quick Compress lightly.
 */

/**
 * @param {string[]} args
 * @returns {Release}
 */
function describeRelease(args) {
  const { version, description } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  try {
    const { out, quick } = parseArgs({ args, options: { out: { type: "string" }, quick: { type: "boolean" } } }).values;
    const folder = out === undefined ? join(root, "dist") : resolve(process.env.INIT_CWD ?? root, out);
    return { version, description, out: folder, quick: quick ?? false };
  } catch {
    throw new TaskFailure("Usage: npm run package -- [--out FOLDER] [--quick]");
  }
}

/** @param {Release} release */
async function packCommandLine({ version, out }) {
  // The payload is built already, so `prepare` has nothing to add.
  const pack = npm("pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", out);
  await run(pack, "npm could not pack the command line. Fix what it reports above and try again.");
  // The engine inside runs on one platform only, and npm's default file name would not say which.
  const file = join(out, `shardscope-cli-${version}-${process.platform}-${process.arch}.tgz`);
  renameSync(join(out, `shardscope-${version}.tgz`), file);
}

/** @param {Release} release */
async function packDesktopApp({ out, quick }) {
  await ensureNodePackages(packagingFolder);
  const { folder } = await fetchElectron();
  if (folder === condaElectronFolder()) {
    announce("This Electron is conda-forge's, which is older and draws without the GPU. Prefer its own for a release.");
  }
  const settings = {
    "directories.output": out,
    electronDist: folder,
    electronVersion: readFileSync(join(folder, "version"), "utf8").trim().replace(/^v/, ""),
    compression: quick ? "store" : "normal",
  };
  await run(
    [
      ...packageProgram("electron-builder", "electron-builder", packagingFolder),
      ...["--publish", "never", "--config", join(packagingFolder, "electron-builder.config.mjs")],
      ...Object.entries(settings).map(([name, value]) => `--config.${name}=${value}`),
    ],
    "electron-builder failed. Fix what it reports above and try again.",
  );
  rmSync(join(out, "builder-debug.yml"), { force: true });
}

/** @param {string[]} args */
export async function makePackages(args) {
  const release = describeRelease(args);
  await buildPayload();
  if (process.platform === "linux") await linkAgainstOldGlibc();
  mkdirSync(release.out, { recursive: true });
  await packCommandLine(release);
  await packDesktopApp(release);
  if (process.platform === "linux") await archiveForLinux(release);
  announce(`The packages are in ${release.out}.`);
}
