// `npm start`: sets up what these arguments need, then becomes the command line.
import { createRequire } from "node:module";
import { buildCommandLine, buildWindow } from "./compile.mjs";
import { hasDisplay } from "./desktop.mjs";
import { exitWith } from "./failure.mjs";
import { opensWindow } from "./invocation.mjs";
import { cliFile } from "./project.mjs";
import { ensureElectron } from "./setup/electron.mjs";
import { ensureNodePackages } from "./setup/node.mjs";

/** The command line's code for "could not run". */
const COULD_NOT_RUN = 2;
const ORPHAN_CHECK_MS = 250;

// npm runs scripts in the project's root, but the caller's paths are relative to where they typed.
const cwd = process.env.INIT_CWD ?? process.cwd();

// npm passes a signal only to its shell. Debian's shell then dies alone, which would leave a job running unseen.
const shell = process.ppid;
const orphanWatch = setInterval(() => {
  if (process.ppid === shell) return;
  clearInterval(orphanWatch);
  process.kill(process.pid, "SIGTERM");
}, ORPHAN_CHECK_MS).unref();

try {
  await ensureNodePackages();
  await buildCommandLine();
  if (hasDisplay() && opensWindow(process.argv.slice(2), cwd)) {
    await ensureElectron();
    await buildWindow();
  } else if (process.argv[2] === "serve") await buildWindow();
} catch (error) {
  exitWith(error, COULD_NOT_RUN);
}

// In this very process, so that streams, signals and the exit code need no relay.
process.chdir(cwd);
process.argv[1] = cliFile;
createRequire(import.meta.url)(cliFile);
