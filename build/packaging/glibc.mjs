// Makes the engine load on old Linux systems. Rust's own library needs only glibc 2.17, and a symbol gets its version
// when it is linked, so linking once more against an old glibc is enough. Nothing is compiled again.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../cache-folder.mjs";
import { compileAddon } from "../compile.mjs";
import { announce, TaskFailure } from "../failure.mjs";
import { addonFile } from "../project.mjs";
import { installFromConda } from "../setup/conda.mjs";
import { ensureSystem, isOnPath } from "../setup/system.mjs";
import { isAtLeast } from "../setup/version.mjs";
import { outputOf } from "../subprocess.mjs";

/** That of RHEL 8, and the oldest that Node 20 runs on. */
const OLDEST_GLIBC = "2.28";

export function ensureObjdump() {
  return ensureSystem({
    what: "objdump",
    isMet: () => isOnPath("objdump"),
    packages: { "apt-get": ["binutils"], dnf: ["binutils"], pacman: ["binutils"] },
  });
}

/**
 * What a binary needs that the oldest glibc lacks. A symbol with no version was in no library at link time.
 * @param {string} binary
 */
function symbolsTooNew(binary) {
  const table = outputOf(["objdump", "--dynamic-syms", binary]);
  if (table === undefined) throw new TaskFailure(`objdump cannot read ${binary}.`);
  return table.split("\n").filter((line) => {
    const glibc = /GLIBC_([\d.]+)/.exec(line)?.[1];
    if (!line.includes("*UND*")) return false;
    return glibc ? !isAtLeast(OLDEST_GLIBC, glibc) : !/ w |GCC_| (napi|node_api|uv)_/.test(line);
  });
}

async function ensureSysroot() {
  const [platform, machine] = process.arch === "arm64" ? ["aarch64", "aarch64"] : ["64", "x86_64"];
  const folder = join(cacheFolder(), `glibc-${OLDEST_GLIBC}`);
  const sysroot = join(folder, `${machine}-conda-linux-gnu`, "sysroot");
  if (existsSync(join(sysroot, "usr", "lib64", "libc.so"))) return sysroot;
  if (!isOnPath("micromamba")) {
    const need = `A package is linked against glibc ${OLDEST_GLIBC}, which micromamba fetches from conda-forge.`;
    throw new TaskFailure(`${need} Install micromamba and try again, or use \`npm pack\` for this system alone.`);
  }
  announce(`Fetching glibc ${OLDEST_GLIBC} into ${folder}.`);
  await installFromConda(folder, `glibc ${OLDEST_GLIBC}`, `sysroot_linux-${platform}=${OLDEST_GLIBC}`);
  return sysroot;
}

export async function linkAgainstOldGlibc() {
  await ensureObjdump();
  if (symbolsTooNew(addonFile).length === 0) return;
  announce(`Linking the engine against glibc ${OLDEST_GLIBC}.`);
  await compileAddon({ SHARDSCOPE_SYSROOT: await ensureSysroot() });
  const left = symbolsTooNew(addonFile);
  if (left.length > 0) {
    const symbols = left.map((line) => line.split(/\s+/).at(-1)).join(", ");
    throw new TaskFailure(`glibc ${OLDEST_GLIBC} lacks ${symbols}. Make the package on an older system.`);
  }
}
