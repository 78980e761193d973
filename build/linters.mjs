import { readdirSync } from "node:fs";
import { join } from "node:path";
import { nativeFolder, packageProgram } from "./project.mjs";
import { ensureActionlint } from "./setup/actionlint.mjs";
import { ensurePython } from "./setup/python.mjs";
import { ensureRustComponent, sharedCargoFlags } from "./setup/rust.mjs";
import { ensureSystem, isOnPath } from "./setup/system.mjs";
import { succeeds } from "./subprocess.mjs";

/** @param {string[]} args */
function biome(...args) {
  return succeeds([...packageProgram("@biomejs/biome", "biome"), "check", ...args], { stdout: true });
}

/** @param {string[]} args */
async function rustfmt(...args) {
  await ensureRustComponent("rustfmt");
  // `cargo fmt` would miss the modules that the tables of formats and checks declare.
  const folders = readdirSync(nativeFolder, { withFileTypes: true }).filter(
    (it) => it.isDirectory() && it.name !== "target",
  );
  const files = folders.flatMap(({ name }) =>
    readdirSync(join(nativeFolder, name), { recursive: true, encoding: "utf8" }).map((file) => join(name, file)),
  );
  const sources = files.filter((file) => file.endsWith(".rs"));
  return succeeds(["rustfmt", "--edition", "2024", ...args, ...sources], { cwd: nativeFolder, stdout: true });
}

async function clippy() {
  await ensureRustComponent("clippy");
  const flags = [...(await sharedCargoFlags()), "--all-targets", "--locked"];
  return succeeds(["cargo", "clippy", ...flags, "--", "-D", "warnings"], { cwd: nativeFolder, stdout: true });
}

/** @param {string[]} args */
async function ruff(...args) {
  const python = await ensurePython("build/lint-requirements.txt");
  return succeeds([python, "-m", "ruff", ...args, "--no-cache", "--config", "build/ruff.toml"], { stdout: true });
}

async function shellcheck() {
  await ensureSystem({
    what: "ShellCheck",
    isMet: () => isOnPath("shellcheck"),
    packages: { "apt-get": ["shellcheck"], dnf: ["ShellCheck"], pacman: ["shellcheck"], brew: ["shellcheck"] },
  });
  const launchers = ["linux", "darwin"].map((system) => `build/packaging/launchers/${system}.sh`);
  return succeeds(["shellcheck", ".ci/run", ...launchers], { stdout: true });
}

async function actionlint() {
  return succeeds([await ensureActionlint()], { stdout: true });
}

/** @type {import("./stages.mjs").Stages} */
export const linters = {
  biome: (args) => biome("--error-on-warnings", ...args),
  rustfmt: () => rustfmt("--check"),
  clippy,
  ruff: async () => (await ruff("check")) && ruff("format", "--diff"),
  shellcheck,
  actionlint,
};

/** @type {import("./stages.mjs").Stages} */
export const formatters = {
  biome: (args) => biome("--write", "--linter-enabled=false", ...args),
  rustfmt: () => rustfmt(),
  ruff: async () => (await ruff("check", "--select", "I", "--fix")) && ruff("format"),
};
