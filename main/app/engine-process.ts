// Entry of the utility process, the only one in the app that loads the addon.
import { startEngineProcess } from "../engine/child.ts";
import { WINDOW_NAMES } from "../presentation/mentions.ts";

const handle = startEngineProcess(process.argv[2] ?? ".", WINDOW_NAMES, (reply) =>
  process.parentPort.postMessage(reply),
);
process.parentPort.on("message", ({ data }) => handle(data));
