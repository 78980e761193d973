import { chmodSync, copyFileSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { cargoProgress } from "./cargo-progress.mjs";
import { announce } from "./failure.mjs";
import { addonFile, cliFile, nativeFolder, packageProgram, root } from "./project.mjs";
import { ensureRust } from "./setup/rust.mjs";
import { buildIfStale } from "./staleness.mjs";
import { run } from "./subprocess.mjs";

/**
 * @param {string} name
 * @param {string[]} inputs Relative to the project's root.
 * @param {string[]} outputs
 */
function step(name, inputs, outputs) {
  return {
    inputs: [...inputs, "build/compile.mjs"].map((input) => join(root, input)),
    outputs,
    stamp: join(root, ".cache", "built", name),
  };
}

/** @param {string} what */
const didNotBuild = (what) => `The ${what} did not build. Fix what is reported above and try again.`;

/** @param {NodeJS.ProcessEnv} [env] */
export async function compileAddon(env) {
  const staging = join(nativeFolder, "target", "napi");
  await run(
    [
      ...packageProgram("@napi-rs/cli", "napi"),
      ...["build", "--release", "--binary-only", "--target", await ensureRust(), "--output-dir", staging],
      ...["--manifest-path", join(nativeFolder, "Cargo.toml"), "--package", "shardscope-binding"],
      // Asking for examples makes cargo choose the features it would for tests, which then reuse this build.
      ...["--", "--package", "shardscope-tests", "--lib", "--examples"],
    ],
    didNotBuild("native engine"),
    env ? { env } : cargoProgress(),
  );
  // A running process may have the old file mapped, so it is replaced, never rewritten.
  const whole = `${addonFile}.${process.pid}`;
  mkdirSync(dirname(addonFile), { recursive: true });
  copyFileSync(join(staging, "shardscope.node"), whole);
  renameSync(whole, addonFile);
}

function buildAddon() {
  return buildIfStale(step("addon", ["native", ".cargo"], [addonFile]), async () => {
    await ensureRust();
    announce("Building the native engine. The first build takes 4 to 6 minutes on 2 cores.");
    await compileAddon();
  });
}

const BUNDLE_INPUTS = [
  "main/contract",
  "main/presentation",
  "main/engine",
  "package.json",
  "package-lock.json",
  "tsconfig.base.json",
];

function bundleCli() {
  return buildIfStale(step("cli", [...BUNDLE_INPUTS, "main/cli", "build"], [cliFile]), async () => {
    announce("Building the command line.");
    const config = join(root, "build", "vite.cli.config.ts");
    await run([...packageProgram("vite"), "build", "--config", config], didNotBuild("command line"));
    chmodSync(cliFile, 0o755);
  });
}

export async function buildCommandLine() {
  await buildAddon();
  await bundleCli();
}

/** `serve` shows the window's page, so it is built along with the window. */
function bundleServer() {
  const inputs = [...BUNDLE_INPUTS, "main/server", "build/vite.server.config.ts"];
  return buildIfStale(step("server", inputs, [join(root, "out", "server", "index.cjs")]), async () => {
    announce("Building the server.");
    const config = join(root, "build", "vite.server.config.ts");
    await run([...packageProgram("vite"), "build", "--config", config], didNotBuild("server"));
  });
}

export async function buildWindow() {
  await bundleServer();
  const inputs = [...BUNDLE_INPUTS, "main/app", "renderer", "resources", "electron.vite.config.ts"];
  const outputs = ["main/index.js", "preload", "renderer/index.html"].map((output) => join(root, "out", output));
  await buildIfStale(step("window", inputs, outputs), async () => {
    announce("Building the window.");
    await run([...packageProgram("electron-vite"), "build", "--logLevel", "warn"], didNotBuild("window"));
  });
}
