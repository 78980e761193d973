import { join } from "node:path";
import { buildCommandLine, buildWindow } from "./compile.mjs";
import { makePackages } from "./packaging/packages.mjs";
import { nativeFolder, packageProgram, root } from "./project.mjs";
import { ensureChromium } from "./setup/chromium.mjs";
import { ensureDisplay, ensureElectron } from "./setup/electron.mjs";
import { sharedCargoFlags } from "./setup/rust.mjs";
import { succeeds } from "./subprocess.mjs";

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function cargoTest(args, env) {
  return succeeds(["cargo", "test", ...(await sharedCargoFlags()), ...args], { cwd: nativeFolder, env, stdout: true });
}

/**
 * @param {string} project One of vitest.config.ts.
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function vitest(project, args, env) {
  await buildCommandLine();
  return succeeds([...packageProgram("vitest"), "run", "--project", project, ...args], { env, stdout: true });
}

/**
 * Runs a program that drives the real window. With no Electron or no display to be had, it throws rather than skip.
 * @param {string[]} command
 */
export async function withWindow(command) {
  await ensureElectron();
  const display = await ensureDisplay();
  await buildCommandLine();
  await buildWindow();
  return succeeds([...display, ...command], { stdout: true });
}

/** @param {string[]} args */
const playwright = (...args) => [...packageProgram("@playwright/test", "playwright"), "test", ...args];

/**
 * Makes every package, lightly compressed and away from `dist/`, and tries each as a user would.
 * @param {string[]} args
 */
export async function testPackages(args) {
  const folder = join(root, ".cache", "packages");
  await makePackages(["--quick", "--out", folder]);
  Object.assign(process.env, { SHARDSCOPE_PACKAGES: folder, SHARDSCOPE_CHROMIUM: await ensureChromium() });
  return withWindow(playwright("--config", "e2e/package/playwright.config.ts", ...args));
}

/** @type {import("./stages.mjs").Stages} */
export const tests = {
  rust: (args) => cargoTest(args),
  unit: (args) => vitest("unit", args),
  cli: (args) => vitest("cli", args),
  window: (args) => withWindow(playwright(...args)),
  async browser(args) {
    const env = { SHARDSCOPE_CHROMIUM: await ensureChromium() };
    await buildCommandLine();
    await buildWindow();
    return succeeds(playwright("--config", "e2e/browser/playwright.config.ts", ...args), { env, stdout: true });
  },
};
