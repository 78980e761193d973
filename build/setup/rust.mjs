import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { announce, TaskFailure } from "../failure.mjs";
import { nativeFolder } from "../project.mjs";
import { outputOf, run } from "../subprocess.mjs";
import { ensureSystem, isOnPath } from "./system.mjs";
import { isAtLeast } from "./version.mjs";

/** @returns {Promise<string>} The host's target triple. */
export async function ensureRust() {
  const manifest = readFileSync(join(nativeFolder, "Cargo.toml"), "utf8");
  const minimum = /^rust-version = "(.+)"/m.exec(manifest)?.[1] ?? "1";
  const [, host, release] = /^host: (\S+)\s+release: (\S+)/m.exec(outputOf(["rustc", "-vV"]) ?? "") ?? [];
  if (!host || !release || !isOnPath("cargo")) {
    throw new TaskFailure(`Rust is missing: install ${minimum} or later from https://rustup.rs and try again.`);
  }
  if (!isAtLeast(release, minimum)) {
    throw new TaskFailure(`Rust ${release} is older than ${minimum}: run \`rustup update stable\` and try again.`);
  }
  await ensureSystem({
    what: "a C compiler, which Rust needs for linking",
    isMet: () => process.platform === "win32" || isOnPath(process.env.CC?.split(" ")[0] || "cc"),
    packages: { "apt-get": ["build-essential"], dnf: ["gcc"], pacman: ["base-devel"] },
  });
  return host;
}

/** @param {"clippy" | "rustfmt"} component */
export async function ensureRustComponent(component) {
  await ensureRust();
  if (outputOf(["cargo", component === "rustfmt" ? "fmt" : component, "--version"])) return;
  announce(`Installing ${component}.`);
  await run(["rustup", "component", "add", component], `${component} is missing. Install it and try again.`);
}

/** @param {string} target */
export async function ensureRustTarget(target) {
  await ensureRust();
  if (existsSync(outputOf(["rustc", "--print", "target-libdir", "--target", target])?.trim() ?? "")) return;
  announce(`Installing Rust's library for ${target}.`);
  await run(["rustup", "target", "add", target], `Rust's library for ${target} is missing. Install it and try again.`);
}

/**
 * napi always names its target, which moves cargo's output. Every other cargo run names the same target, profile and
 * packages, so that the dependencies are built once.
 * @returns {Promise<string[]>}
 */
export async function sharedCargoFlags() {
  return ["--release", "--workspace", "--target", await ensureRust()];
}
