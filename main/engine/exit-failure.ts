import type { Failure } from "../contract/index.ts";

const REPORT = /^error\[(file-changed|out-of-memory|engine-stopped)\] ([\s\S]+?)\n {2}(.+)\n/m;
const KEPT_CHARACTERS = 16_384;

/** Passes on what the engine writes to standard error, and keeps the end of it. */
export function appendStderr(earlier: string, text: string): string {
  process.stderr.write(text);
  return (earlier + text).slice(-KEPT_CHARACTERS);
}

/** The failure that a dying engine wrote to standard error, if it wrote one. */
export function reportedFailure(stderr: string): Failure | null {
  const [, code, message, hint] = REPORT.exec(stderr) ?? [];
  if (message === undefined || hint === undefined) return null;
  return { code: code === "file-changed" || code === "out-of-memory" ? code : "engine-stopped", message, hint };
}

/** `exit` is a code, or the name of a signal. */
export function exitFailure(exit: number | string, stderr: string): Failure {
  return (
    reportedFailure(stderr) ?? {
      code: "engine-stopped",
      message: `The engine stopped unexpectedly (${typeof exit === "number" ? `exit code ${exit}` : exit}) and has been restarted.`,
      hint: "Try again. If it stops again, check whether the system is running out of memory.",
    }
  );
}
