import { announce, TaskFailure } from "../failure.mjs";
import { outputOf, run } from "../subprocess.mjs";

/** @typedef {"apt-get" | "dnf" | "pacman" | "brew"} Installer */

/**
 * @typedef {object} Requirement
 * @property {string} what
 * @property {() => boolean} isMet
 * @property {Partial<Record<Installer, string[]>>} packages For apt, "a | b" takes whichever the release has.
 */

/** @type {[Installer, string][]} */
const INSTALL_COMMANDS = [
  ["apt-get", "sudo apt-get update && sudo apt-get satisfy"],
  ["dnf", "sudo dnf install"],
  ["pacman", "sudo pacman -S --needed"],
  ["brew", "brew install"],
];

/** @param {string} program */
export function isOnPath(program) {
  const lookUp = process.platform === "win32" ? ["where"] : ["sh", "-c", 'command -v "$0"'];
  return outputOf([...lookUp, program]) !== undefined;
}

/**
 * Installs what is missing when running as root on Debian or Ubuntu. Anywhere else, fails with the command to run.
 * @param {Requirement} requirement
 */
export async function ensureSystem({ what, isMet, packages }) {
  if (isMet()) return;
  const [installer, command] = INSTALL_COMMANDS.find(([name]) => packages[name] && isOnPath(name)) ?? [];
  const names = installer && packages[installer];
  if (!names) throw new TaskFailure(`This machine lacks ${what}. Install that and try again.`);
  if (installer !== "apt-get" || process.getuid?.() !== 0) {
    const quoted = names.map((name) => (name.includes(" ") ? `'${name}'` : name));
    throw new TaskFailure(`This machine lacks ${what}. Run this and try again:\n  ${command} ${quoted.join(" ")}`);
  }
  announce(`Installing ${what} with apt-get.`);
  const failure = `apt-get could not install ${what}. Fix what it reports above and try again.`;
  const options = { env: { DEBIAN_FRONTEND: "noninteractive" } };
  await run(["apt-get", "-qq", "update"], failure, options);
  await run(["apt-get", "-qq", "satisfy", "--no-install-recommends", ...names], failure, options);
  if (!isMet()) throw new TaskFailure(`This machine still lacks ${what}. Install that by hand and try again.`);
}
