// Entry of the server's engine process: `engine.cjs ROOT SERVED...`.

import type { Request } from "../contract/index.ts";
import { startEngineProcess } from "../engine/child.ts";
import { WINDOW_NAMES } from "../presentation/mentions.ts";

const [root = ".", ...served] = process.argv.slice(2);
// A terminal sends these to the whole process group. The server stops the engine itself, once a job has cleaned up.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
// An orderly exit would wait for the calls' threads.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
const handle = startEngineProcess(root, WINDOW_NAMES, (reply) => process.send?.(reply), served);
process.on("message", (request) => handle(request as Request));
