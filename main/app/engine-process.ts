// Entry of the utility process, the only one in the app that loads the addon.
import { becomeEngine } from "../engine/child.ts";

const handle = becomeEngine(process.argv[2] ?? ".", (reply) => process.parentPort.postMessage(reply));
process.parentPort.on("message", ({ data }) => handle(data));
