import { existsSync } from "node:fs";
import { outputOf } from "../subprocess.mjs";
import { ensureSystem } from "./system.mjs";

const ON_PATH = ["chromium", "chromium-browser", "google-chrome"];
const OFF_PATH = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];

function findChromium() {
  const onPath = ON_PATH.map((name) => outputOf(["sh", "-c", 'command -v "$0"', name])?.trim());
  return process.env.SHARDSCOPE_CHROMIUM || [...onPath, ...OFF_PATH].find((path) => path && existsSync(path));
}

/** The path of a browser for the tests of `serve`. */
export async function ensureChromium() {
  await ensureSystem({
    what: "Chromium (SHARDSCOPE_CHROMIUM can name one)",
    isMet: () => findChromium() !== undefined,
    packages: { "apt-get": ["chromium"], dnf: ["chromium"], pacman: ["chromium"] },
  });
  return findChromium();
}
