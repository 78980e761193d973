// Entry of the utility process, the only one in the app that loads the addon.
import { startEngineProcess } from "../engine/child.ts";

const handle = startEngineProcess(process.argv[2] ?? ".", (reply) => process.parentPort.postMessage(reply));
process.parentPort.on("message", ({ data }) => handle(data));
