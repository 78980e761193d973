// Entry of the utility process, the only one in the app that loads the addon.
import { writeSync } from "node:fs";
import { setPriority } from "node:os";
import { connect } from "../engine/connection.ts";
import { Engine } from "../engine/engine.ts";

/** A scan takes every core, and the window must still be drawn first. Threads started later inherit this. */
const NICENESS = 5;

function loadEngine(root: string): Engine {
  try {
    return new Engine(root);
  } catch (error) {
    const cause = String(error instanceof Error ? error.message : error).replaceAll("\n", " ");
    writeSync(
      2,
      `error[engine-stopped] The native engine did not load: ${cause}\n  Rebuild or reinstall Shardscope.\n`,
    );
    process.exit(2);
  }
}

try {
  setPriority(NICENESS);
} catch {
  // It was started at a lower priority still, or the system does not allow a change.
}
const handle = connect(loadEngine(process.argv[2] ?? "."), (reply) => process.parentPort.postMessage(reply));
process.parentPort.on("message", ({ data }) => handle(data));
