import type { Failure } from "../contract/index.ts";

const REPORT = /^error\[(file-changed|engine-stopped)\] ([\s\S]+?)\n {2}(.+)\n/m;

/** The failure that a dying engine wrote to standard error, if it wrote one. */
export function reportedFailure(stderr: string): Failure | null {
  const [, code, message, hint] = REPORT.exec(stderr) ?? [];
  if (message === undefined || hint === undefined) return null;
  return { code: code === "file-changed" ? code : "engine-stopped", message, hint };
}

export function exitFailure(exitCode: number, stderr: string): Failure {
  return (
    reportedFailure(stderr) ?? {
      code: "engine-stopped",
      message: `The engine stopped unexpectedly (exit code ${exitCode}) and has been restarted.`,
      hint: "Try again. If it stops again, check whether the system is running out of memory.",
    }
  );
}
