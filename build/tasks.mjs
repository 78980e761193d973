// Every npm script except `start` and `prepare`. Each sets up what it needs, so any of them can be the first run in a fresh clone.
import { buildCommandLine, buildWindow } from "./compile.mjs";
import { exitWith, TaskFailure } from "./failure.mjs";
import { formatters, linters } from "./linters.mjs";
import { otherSystems } from "./other-systems.mjs";
import { makePackages } from "./packaging/packages.mjs";
import { packageProgram } from "./project.mjs";
import { ensureNodePackages } from "./setup/node.mjs";
import { ensureOverlay, ensurePython } from "./setup/python.mjs";
import { runStages } from "./stages.mjs";
import { succeeds } from "./subprocess.mjs";
import { cargoTest, testPackages, tests, vitest, withWindow } from "./tests.mjs";

const TYPESCRIPT = [process.execPath, "build/run-typescript.mjs"];

async function referenceEnvironment() {
  return { SHARDSCOPE_PYTHON: await ensurePython("e2e/interop/requirements.txt") };
}

/** @type {Record<string, (args: string[]) => Promise<unknown>>} A task fails by throwing or by returning false. */
const tasks = {
  async build() {
    await buildCommandLine();
    await buildWindow();
  },
  package: makePackages,
  test: (args) => runStages(tests, args),
  async interop(args) {
    const env = await referenceEnvironment();
    const SHARDSCOPE_MAKERS = await ensureOverlay(env.SHARDSCOPE_PYTHON, "e2e/interop/requirements-makers.txt");
    return vitest("interop", ["--reporter=verbose", ...args], { ...env, SHARDSCOPE_MAKERS });
  },
  installed: testPackages,
  systems: (args) => runStages(otherSystems, args),
  async bench(args) {
    await buildCommandLine();
    return succeeds([...TYPESCRIPT, "e2e/bench/main.ts", ...args], { env: await referenceEnvironment(), stdout: true });
  },
  async screenshots(args) {
    Object.assign(process.env, await referenceEnvironment());
    return withWindow([...TYPESCRIPT, "build/screenshots.ts", ...args]);
  },
  generate: () => cargoTest(["--test", "generated"], { UPDATE_GENERATED: "1" }),
  lint: (args) => runStages(linters, args),
  format: (args) => runStages(formatters, args),
  typecheck: (args) => succeeds([...packageProgram("typescript", "tsc"), "--build", ...args], { stdout: true }),
};

try {
  const [name = "", ...args] = process.argv.slice(2);
  const task = tasks[name];
  if (!task) throw new TaskFailure(`There is no task named "${name}". Choose from: ${Object.keys(tasks).join(", ")}.`);
  await ensureNodePackages();
  if ((await task(args)) === false) process.exitCode = 1;
} catch (error) {
  exitWith(error, 1);
}
