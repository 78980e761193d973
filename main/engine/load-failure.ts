import type { Failure } from "../contract/index.ts";

/** Explains what `new Engine` threw. The usual cause is a package that was built on another system. */
export function loadFailure(error: unknown): Failure {
  const cause = String(error instanceof Error ? error.message : error).replaceAll("\n", " ");
  return {
    code: "engine-stopped",
    message: `The native engine did not load on this ${process.platform}-${process.arch} system: ${cause}`,
    hint:
      "A package suits only the kind of system that built it, and no older C library. " +
      "Install one made for this system, or install from the git URL, which builds the engine here.",
  };
}
