import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { TaskFailure } from "../../build/failure.mjs";

/** One read of /proc costs some tens of microseconds and does not stop the process. */
export const SAMPLE_INTERVAL_MS = 10;

/** Where a proxy needs this variable, Node parses every certificate as it starts, which can take a tenth of a second. */
const ENVIRONMENT = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

export interface Measurement {
  /** From spawn to exit. */
  seconds: number;
  /** The highest sample. Mapped files are not counted; unknown outside Linux. */
  peakAnonymousBytes: number | undefined;
}

export function anonymousBytes(pid: number | undefined): number {
  try {
    return Number(/^RssAnon:\s+(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0) * 1024;
  } catch {
    // The process has just ended, or this system has no /proc.
    return 0;
  }
}

/** Runs a command in a fresh process. The memory of any process that it starts in turn is not counted. */
export function measure(
  [program = "", ...args]: string[],
  printTo?: string,
  sample?: (pid: number | undefined) => void,
): Promise<Measurement> {
  return new Promise((resolve, reject) => {
    const stdout = printTo === undefined ? "ignore" : openSync(printTo, "w");
    const started = performance.now();
    const child = spawn(program, args, { env: ENVIRONMENT, stdio: ["ignore", stdout, "pipe"] });
    if (stdout !== "ignore") closeSync(stdout);
    let peak = 0;
    let complaints = "";
    const sampler = setInterval(() => {
      peak = Math.max(peak, anonymousBytes(child.pid));
      sample?.(child.pid);
    }, SAMPLE_INTERVAL_MS);
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      complaints += text;
    });
    child.on("error", (error) => {
      complaints += error.message;
    });
    child.on("close", (code, signal) => {
      clearInterval(sampler);
      if (code === 0) resolve({ seconds: (performance.now() - started) / 1000, peakAnonymousBytes: peak || undefined });
      else reject(new TaskFailure(`${[program, ...args].join(" ")} failed (${signal ?? code}):\n${complaints}`));
    });
  });
}
