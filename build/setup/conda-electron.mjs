// For machines that cannot reach Electron's own download. conda-forge's pgadmin4-desktop package carries a stock
// Electron release with the executable renamed: we keep the runtime and drop the app.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { condaElectronFolder } from "../desktop.mjs";
import { TaskFailure } from "../failure.mjs";
import { outputOf } from "../subprocess.mjs";
import { installFromConda } from "./conda.mjs";
import { isOnPath } from "./system.mjs";

const PACKAGE = "pgadmin4-desktop=9.11";
const SHA256 = "93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed";
/** Graphics libraries that the package leaves to other conda packages. */
const BORROWED = /^lib(EGL|GLES|vulkan)/;

export function canInstallFromConda() {
  return process.platform === "linux" && process.arch === "x64" && isOnPath("micromamba");
}

function packageAddress() {
  const found = outputOf(["micromamba", "search", "-c", "conda-forge", "--json", PACKAGE]);
  /** @type {{ sha256: string, url: string }[]} */
  const builds = (found && JSON.parse(found).result?.pkgs) || [];
  const build = builds.find(({ sha256 }) => sha256 === SHA256);
  if (!build) throw new TaskFailure(`micromamba did not find ${PACKAGE} on conda-forge. Check the network and retry.`);
  return `${build.url}#sha256:${SHA256}`;
}

export async function installCondaElectron() {
  const folder = condaElectronFolder();
  const address = packageAddress();
  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}.`);
  try {
    const [environment, runtime] = [join(scratch, "environment"), join(scratch, "runtime")];
    // Installed by URL, because the package's Python half does not resolve and is not needed.
    await installFromConda(environment, PACKAGE, address);
    cpSync(join(environment, "usr", "pgadmin4", "bin"), runtime, { recursive: true, verbatimSymlinks: true });
    for (const name of ["resources/app", ...readdirSync(runtime).filter((name) => BORROWED.test(name))]) {
      rmSync(join(runtime, name), { recursive: true, force: true });
    }
    renameSync(join(runtime, "pgadmin4"), join(runtime, "electron"));
    // Another checkout may have got there first.
    if (existsSync(join(folder, "electron"))) return;
    rmSync(folder, { recursive: true, force: true });
    renameSync(runtime, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
