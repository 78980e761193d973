// What a window needs, as found on this machine. The command line bundles this file too, so it never downloads.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "./cache-folder.mjs";

export const CONDA_ELECTRON_VERSION = "41.1.0";

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const EXECUTABLES = { darwin: "Electron.app/Contents/MacOS/Electron", win32: "electron.exe" };

/** @typedef {{ folder: string, executable: string }} ElectronRuntime */

export function condaElectronFolder() {
  return join(cacheFolder(), `electron-${CONDA_ELECTRON_VERSION}`);
}

/**
 * If `ELECTRON_OVERRIDE_DIST_PATH` is set, only that folder is tried.
 * @param {string} root The folder that holds `node_modules/`.
 * @returns {ElectronRuntime | undefined}
 */
export function findElectron(root) {
  const chosen = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  const official = join(root, "node_modules", "electron");
  // The installer writes path.txt last: without it, dist/ is an interrupted unpacking.
  const installed = existsSync(join(official, "path.txt")) ? [join(official, "dist")] : [];
  return (chosen ? [chosen] : [...installed, condaElectronFolder()])
    .map((folder) => ({ folder, executable: join(folder, EXECUTABLES[process.platform] ?? "electron") }))
    .find(({ executable }) => existsSync(executable));
}

/**
 * Whether this process is the packaged app's own Electron, standing in for Node.
 * @param {string} root The folder that holds `out/`.
 */
export function isDesktopApp(root) {
  return "resourcesPath" in process && root === join(String(process.resourcesPath), "app");
}

export function hasDisplay() {
  if (process.platform === "darwin" || process.platform === "win32") return true;
  return Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}
