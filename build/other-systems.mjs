// What can be tried on x64 Linux of the systems that it is not.
import { nativeFolder } from "./project.mjs";
import { ensureRustComponent, ensureRustTarget } from "./setup/rust.mjs";
import { ensureSystem, isOnPath } from "./setup/system.mjs";
import { succeeds } from "./subprocess.mjs";

const ARM = "aarch64-unknown-linux-gnu";
/** The tokenizers, with their NEON code, and the readers of every format. */
const ARM_TESTS = [
  ...["base", "corpus", "formats", "tokenizer", "tests"].flatMap((name) => ["--package", `shardscope-${name}`]),
  ...["--lib", "--test", "encoders", "--test", "containers", "--test", "engine"],
];

/** @param {string} target */
async function lint(target) {
  await ensureRustComponent("clippy");
  await ensureRustTarget(target);
  // Told where a C library is, cargo skips its build script, which would need that system's compiler.
  const skipped = ["onig", "zstd"].flatMap((name) => ["--config", `target.${target}.${name}.rustc-link-lib=[]`]);
  const flags = ["--target", target, "--package", "shardscope-binding", "--locked", ...skipped];
  return succeeds(["cargo", "clippy", ...flags, "--", "-D", "warnings"], { cwd: nativeFolder, stdout: true });
}

/** @param {string[]} args */
async function testOnArm(args) {
  await ensureRustTarget(ARM);
  await ensureSystem({
    what: "QEMU and a C compiler for Arm",
    isMet: () => ["qemu-aarch64", "aarch64-linux-gnu-gcc"].every(isOnPath),
    packages: { "apt-get": ["qemu-user", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"] },
  });
  const env = {
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER: "aarch64-linux-gnu-gcc",
    // QEMU's default processor has pointer authentication, which is very slow to emulate.
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER: "qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu",
  };
  const command = ["cargo", "test", "--release", "--target", ARM, "--no-fail-fast", ...ARM_TESTS, ...args];
  return succeeds(command, { cwd: nativeFolder, env, stdout: true });
}

/** @type {import("./stages.mjs").Stages} */
export const otherSystems = {
  windows: () => lint("x86_64-pc-windows-msvc"),
  macos: () => lint("aarch64-apple-darwin"),
  arm: testOnArm,
};
