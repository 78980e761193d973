// Someone who has a package and nothing else: a home of their own, away from the checkout, and no Electron.
import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";

export const WINDOWS = process.platform === "win32";
const LAUNCHER_TOOLS = ["dirname", "readlink", "ldd", "sed", "sort", "paste"];

/** The one file or folder that `npm run test:package` made with such a name. */
export function packaged(name: RegExp): string {
  const folder = process.env.SHARDSCOPE_PACKAGES;
  if (!folder) throw new Error("Run these tests with `npm run test:package`, which makes the packages.");
  const found = readdirSync(folder).filter((file) => name.test(file));
  expect(found).toHaveLength(1);
  return join(folder, String(found[0]));
}

interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcess;
  /** Grows as the program writes. */
  output: Omit<Ended, "code">;
  ended: Promise<Ended>;
}

export class User {
  readonly home = join(realpathSync(mkdtempSync(join(tmpdir(), "shardscope-"))), "Zoë's home");
  readonly env: NodeJS.ProcessEnv;
  readonly #started: Running[] = [];

  constructor() {
    mkdirSync(this.home);
    chmodSync(join(this.home, ".."), 0o755);
    const ofTheCheckout = /^(npm_|ELECTRON_|SHARDSCOPE_|INIT_CWD$|NODE$)/i;
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ofTheCheckout.test(name))),
      XDG_CACHE_HOME: this.path(".cache"),
      XDG_CONFIG_HOME: this.path(".config"),
    };
  }

  path(...names: string[]): string {
    return join(this.home, ...names);
  }

  /** A folder to be the PATH, with no Node in it. */
  toolsOnly(): string {
    const bin = this.path("bin");
    if (existsSync(bin)) return bin;
    mkdirSync(bin);
    for (const tool of LAUNCHER_TOOLS) {
      const found = spawnSync("sh", ["-c", 'command -v "$0"', tool], { encoding: "utf8" }).stdout.trim();
      if (found) symlinkSync(found, join(bin, tool));
    }
    return bin;
  }

  start(command: string[], { env, ...options }: SpawnOptions = {}): Running {
    // Windows starts a .cmd file only through a shell.
    const shell = WINDOWS && command[0]?.endsWith(".cmd") === true;
    const [program = "", ...args] = shell ? [command.map((word) => `"${word}"`).join(" ")] : command;
    const child = spawn(program, args, { cwd: this.home, env: { ...this.env, ...env }, shell, ...options });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name]?.setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    child.on("error", (error) => {
      output.stderr += error.message;
    });
    const ended = new Promise<Ended>((resolve) => child.on("close", (code) => resolve({ code, ...output })));
    this.#started.push({ child, output, ended });
    return { child, output, ended };
  }

  /** What a command prints, which must succeed. */
  async run(command: string[], options?: SpawnOptions): Promise<string> {
    const { code, stdout, stderr } = await this.start(command, options).ended;
    expect(code, `${command.join(" ")}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  async leave(): Promise<void> {
    for (const { child } of this.#started) {
      const isRunning = child.pid !== undefined && child.exitCode === null && child.signalCode === null;
      // Killing the shell would leave its program behind.
      if (isRunning && WINDOWS) spawn("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
      else if (isRunning) child.kill();
    }
    await Promise.all(this.#started.map(({ ended }) => ended));
    rmSync(join(this.home, ".."), { recursive: true, force: true, maxRetries: 5 });
  }
}

export const test = base.extend<{ user: User }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  user: async ({}, use) => {
    const user = new User();
    await use(user);
    await user.leave();
  },
});
