// Entry of the utility process, the only one in the app that loads the addon.
import { writeSync } from "node:fs";
import { connect } from "../engine/connection.ts";
import { Engine } from "../engine/engine.ts";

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

const handle = connect(loadEngine(process.argv[2] ?? "."), (reply) => process.parentPort.postMessage(reply));
process.parentPort.on("message", ({ data }) => handle(data));
