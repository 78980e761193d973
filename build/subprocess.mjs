import { spawn, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { TaskFailure } from "./failure.mjs";
import { root } from "./project.mjs";

/**
 * @typedef {object} RunOptions
 * @property {string} [cwd] The project's root by default.
 * @property {NodeJS.ProcessEnv} [env] Added to this process's environment.
 * @property {boolean} [stdout] Lets the program use standard output. Otherwise all it prints goes to standard error.
 * @property {(line: string) => void} [onErrorLine] Takes the lines of standard error, which are then not printed.
 * @property {number} [timeout] Milliseconds.
 */

/** @type {NodeJS.Signals[]} */
const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Runs a program to its end. An interrupt is passed on to it, and then ends this process too.
 * @param {string[]} command
 * @param {RunOptions} [options]
 * @returns {Promise<boolean>} Whether it succeeded.
 */
export function succeeds([program = "", ...args], { cwd = root, env, stdout, onErrorLine, timeout } = {}) {
  return new Promise((resolve) => {
    const child = spawn(program, args, {
      cwd,
      env: { ...process.env, ...env },
      stdio: ["ignore", stdout ? 1 : 2, onErrorLine ? "pipe" : 2],
      timeout,
      killSignal: "SIGKILL",
    });
    if (child.stderr && onErrorLine) createInterface(child.stderr).on("line", onErrorLine);
    /** @type {NodeJS.Signals | undefined} */
    let interrupt;
    /** @param {NodeJS.Signals} signal */
    const passOn = (signal) => {
      interrupt = signal;
      child.kill(signal);
    };
    for (const signal of INTERRUPTS) process.on(signal, passOn);
    child.on("error", (error) => process.stderr.write(`Could not start ${program}: ${error.message}\n`));
    child.on("close", (code) => {
      for (const signal of INTERRUPTS) process.off(signal, passOn);
      if (interrupt) process.kill(process.pid, interrupt);
      else resolve(code === 0);
    });
  });
}

/**
 * @param {string[]} command
 * @param {string} failure What to tell the user if it fails.
 * @param {RunOptions} [options]
 */
export async function run(command, failure, options) {
  if (!(await succeeds(command, options))) throw new TaskFailure(failure);
}

/**
 * @param {string[]} command
 * @returns {string | undefined} What it printed, or nothing if the program is missing or fails.
 */
export function outputOf([program = "", ...args]) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: "utf8", maxBuffer: 64 << 20 });
  return status === 0 ? stdout : undefined;
}
