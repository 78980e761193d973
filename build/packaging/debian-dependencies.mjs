// Read from the binaries, so that a new Electron or a newer build machine cannot leave the list behind.
// dpkg-shlibdeps would name the build machine's packages, which other releases of Debian and Ubuntu may not have.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { TaskFailure } from "../failure.mjs";
import { isAtLeast } from "../setup/version.mjs";
import { outputOf } from "../subprocess.mjs";
import { ensureObjdump } from "./glibc.mjs";

/** @param {string} name Renamed by the move to 64-bit time, in Debian 13 and Ubuntu 24.04. */
const renamed = (name) => `${name}t64 | ${name}`;

const GLIBC = /^(lib(c|m|dl|pthread|rt|util|resolv)\.so|ld-linux)/;

/** @type {[RegExp, string][]} */
const PACKAGES = [
  [/^libasound\./, renamed("libasound2")],
  [/^libatk-1\.0\./, renamed("libatk1.0-0")],
  [/^libatk-bridge-2\.0\./, renamed("libatk-bridge2.0-0")],
  [/^libatspi\./, renamed("libatspi2.0-0")],
  [/^libcairo\./, "libcairo2"],
  [/^libcups\./, renamed("libcups2")],
  [/^libdbus-1\./, "libdbus-1-3"],
  [/^libdrm\./, "libdrm2"],
  [/^libexpat\./, "libexpat1"],
  [/^libgbm\./, "libgbm1"],
  [/^libgcc_s\./, "libgcc-s1"],
  [/^lib(glib|gobject|gio)-2\.0\./, renamed("libglib2.0-0")],
  [/^libgtk-3\./, renamed("libgtk-3-0")],
  [/^libnspr4\./, "libnspr4"],
  [/^lib(nss3|nssutil3|smime3)\./, "libnss3"],
  [/^libpango-1\.0\./, "libpango-1.0-0"],
  [/^libstdc\+\+\./, "libstdc++6"],
  [/^libudev\./, "libudev1"],
  [/^libX11\./, "libx11-6"],
  [/^libxcb\./, "libxcb1"],
  [/^libXcomposite\./, "libxcomposite1"],
  [/^libXdamage\./, "libxdamage1"],
  [/^libXext\./, "libxext6"],
  [/^libXfixes\./, "libxfixes3"],
  [/^libxkbcommon\./, "libxkbcommon0"],
  [/^libXrandr\./, "libxrandr2"],
];

/** @param {string} library */
function packageOf(library) {
  const found = PACKAGES.find(([pattern]) => pattern.test(library));
  if (found) return found[1];
  const owner = outputOf(["dpkg-query", "--search", `*/lib/*-linux-gnu/${library}`])?.split(":")[0];
  if (owner) return owner;
  throw new TaskFailure(`The app needs ${library}. Add its package to build/packaging/debian-dependencies.mjs.`);
}

/**
 * @param {string} unpacked The app's folder.
 * @returns {Promise<string[]>}
 */
export async function debianDependencies(unpacked) {
  await ensureObjdump();
  const files = readdirSync(unpacked, { recursive: true, encoding: "utf8" });
  // objdump fails on every file that is not a binary, which filters those out.
  const headers = files.map((file) => outputOf(["objdump", "--private-headers", join(unpacked, file)])).join("\n");
  const shipped = new Set(files.map((file) => basename(file)));
  const needed = (headers.match(/(?<=NEEDED +)\S+/g) ?? []).filter((name) => !shipped.has(name) && !GLIBC.test(name));
  const versions = [...(headers.match(/(?<=GLIBC_)\d[\d.]*/g) ?? [])];
  const glibc = versions.reduce((newest, version) => (isAtLeast(version, newest) ? version : newest));
  return [`libc6 (>= ${glibc})`, ...new Set(needed.map(packageOf).sort())];
}
