import { CONDA_ELECTRON_VERSION, findElectron, hasDisplay } from "../desktop.mjs";
import { announce, TaskFailure } from "../failure.mjs";
import { packageProgram, root } from "../project.mjs";
import { outputOf, succeeds } from "../subprocess.mjs";
import { canInstallFromConda, installCondaElectron } from "./conda-electron.mjs";
import { ensureSystem, isOnPath } from "./system.mjs";

const DOWNLOAD_SECONDS = 300;

async function downloadOfficialElectron() {
  const seconds = Number(process.env.SHARDSCOPE_DOWNLOAD_SECONDS) || DOWNLOAD_SECONDS;
  announce(`Downloading Electron, for at most ${seconds} s.`);
  const downloaded = await succeeds(packageProgram("electron", "install-electron"), { timeout: seconds * 1000 });
  if (!downloaded) announce("Electron's own download failed or ran out of time.");
  return downloaded;
}

async function obtainElectron() {
  const chosen = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  if (chosen) {
    throw new TaskFailure(`ELECTRON_OVERRIDE_DIST_PATH names ${chosen}, which holds no Electron. Correct or unset it.`);
  }
  const condaFirst = process.env.SHARDSCOPE_ELECTRON_SOURCE === "conda-forge" && canInstallFromConda();
  const downloaded = !condaFirst && (await downloadOfficialElectron());
  if (!downloaded && canInstallFromConda()) {
    announce(`Taking Electron ${CONDA_ELECTRON_VERSION} from conda-forge, with micromamba.`);
    await installCondaElectron();
  }
  const electron = findElectron(root);
  if (electron) return electron;
  throw new TaskFailure(
    "No Electron could be fetched. Check the network, allow more time with SHARDSCOPE_DOWNLOAD_SECONDS, or set " +
      "ELECTRON_OVERRIDE_DIST_PATH to an unpacked release. The command line needs none: npm start -- --help",
  );
}

/** @param {string} executable */
function missingLibraries(executable) {
  const listing = process.platform === "linux" ? outputOf(["ldd", executable]) : undefined;
  return [...new Set(listing?.match(/\S+(?= => not found)/g))];
}

/** An Electron release on the disk, whether or not this machine has the libraries to start it. */
export async function fetchElectron() {
  return findElectron(root) ?? obtainElectron();
}

/** Provides an Electron that can start, and names it to the programs that this process runs. */
export async function ensureElectron() {
  const { folder, executable } = await fetchElectron();
  const missing = missingLibraries(executable);
  if (missing.length > 0) {
    await ensureSystem({
      what: `libraries that Electron needs (${missing.join(", ")})`,
      isMet: () => missingLibraries(executable).length === 0,
      packages: {
        "apt-get": ["libgtk-3-0t64 | libgtk-3-0", "libasound2t64 | libasound2", "libnss3", "libgbm1"],
        dnf: ["gtk3", "alsa-lib", "nss", "mesa-libgbm"],
        pacman: ["gtk3", "alsa-lib", "nss", "mesa"],
      },
    });
  }
  process.env.ELECTRON_OVERRIDE_DIST_PATH = folder;
  // Editors built on Electron leave this set in their terminals, and it turns Electron into plain Node.
  delete process.env.ELECTRON_RUN_AS_NODE;
}

/** @returns {Promise<string[]>} What to put before a command so that it has a display. */
export async function ensureDisplay() {
  if (hasDisplay()) return [];
  await ensureSystem({
    what: "Xvfb, which stands in for a display",
    isMet: () => ["xvfb-run", "xauth"].every(isOnPath),
    packages: {
      "apt-get": ["xvfb", "xauth"],
      dnf: ["xorg-x11-server-Xvfb", "xorg-x11-xauth"],
      pacman: ["xorg-server-xvfb", "xorg-xauth"],
    },
  });
  return ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 2880x1800x24"];
}
