// Entry of the server's engine process: `engine.cjs ROOT SERVED...`.

import type { Request } from "../contract/index.ts";
import { becomeEngine } from "../engine/child.ts";

const [root = ".", ...served] = process.argv.slice(2);
// A terminal sends these to the whole group. The server decides, and lets a job tidy its folder first.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
// An orderly exit would wait for the calls' threads.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
const handle = becomeEngine(root, (reply) => process.send?.(reply), served);
process.on("message", (request) => handle(request as Request));
