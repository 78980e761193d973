// Runs the built command as a user would, in a folder of the test's own.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test as base } from "vitest";

export const root = join(import.meta.dirname, "..", "..");
/** On Windows every signal is a kill, so a test cannot interrupt or pause a process. */
export const LACKS_SIGNALS = process.platform === "win32";
export const SEPARATOR = 50256;
/** GPT-2's ids for "Hello world". */
export const HELLO_WORLD = [15496, 995];

export function shard(ids, { magic = 20240520, version = 1, count = ids.length, Type = Uint16Array } = {}) {
  const header = new Int32Array(256);
  header.set([magic, version, count]);
  return Buffer.concat([Buffer.from(header.buffer), Buffer.from(Type.from(ids).buffer)]);
}

export const jsonl = (texts) => texts.map((text) => `${JSON.stringify({ text })}\n`).join("");

class TestFolder {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "shardscope-")));
  env = {};

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  /** What a folder holds, less the record of sources that goes with every manifest. */
  names(folder) {
    return readdirSync(this.path(folder))
      .filter((name) => name !== "shardscope.sources")
      .sort();
  }

  ids(name) {
    return [...new Uint16Array(new Uint8Array(readFileSync(this.path(name)).subarray(1024)).buffer)];
  }

  /** With no display, and with caches of its own. */
  environment() {
    const { DISPLAY, WAYLAND_DISPLAY, HF_HUB_CACHE, ...inherited } = process.env;
    return { ...inherited, XDG_CACHE_HOME: this.path(".cache"), HF_HOME: this.path(".hf"), ...this.env };
  }

  /** The process, and a promise of how it ends. */
  start(...args) {
    const env = this.environment();
    const child = spawn(process.execPath, [join(root, "out/cli/shardscope.cjs"), ...args], { cwd: this.folder, env });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    return { child, ended: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output }))) };
  }

  run(...args) {
    return this.start(...args).ended;
  }

  /** Runs the command with this on its standard input. */
  pipe(input, ...args) {
    const { child, ended } = this.start(...args);
    child.stdin.on("error", () => {}).end(input);
    return ended;
  }

  /** What `documents --out -` prints. */
  async documents(...args) {
    const { code, stdout, stderr } = await this.run("documents", ...args, "--out", "-");
    if (code !== 0) throw new Error(stderr);
    return stdout
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** The JSON that a command prints, with its exit code. */
  async json(...args) {
    const { code, stdout, stderr } = await this.run(...args, "--json");
    if (stdout === "") throw new Error(stderr);
    return { exit: code, ...JSON.parse(stdout) };
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern to learn what a fixture needs.
  work: async ({}, use) => {
    const work = new TestFolder();
    await use(work);
    rmSync(work.folder, { recursive: true, force: true });
  },
});
