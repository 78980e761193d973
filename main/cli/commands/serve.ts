import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { Failure } from "../../contract/index.ts";
import type { ServedPath } from "../../contract/remote.ts";
import { shellWord } from "../../presentation/command.ts";
import type { RunningServer, startServer } from "../../server/index.ts";
import { COULD_NOT_RUN, REPEAT_MS, type Session } from "../session.ts";
import { oneLine, print, printJson, style } from "../terminal.ts";

const USUAL_PORT = 7433;
const MINUTE_MS = 60_000;
const IDLE_MINUTES = 15;

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 1 << 16) return Number(text);
  throw new InvalidArgumentError("It takes a number up to 65535, or 0 for any free port.");
}

function toServed(given: string): ServedPath {
  try {
    const path = realpathSync.native(given);
    return { path, isFolder: statSync(path).isDirectory() };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const isMissing = code === "ENOENT" || code === "ENOTDIR";
    throw new FailureError({
      code: isMissing ? "not-found" : "unreadable",
      message: `${given}: ${isMissing ? "there is no such folder or file" : `cannot be reached (${code})`}.`,
      hint: "Check the path. Create an output folder before serving it.",
    });
  }
}

/** Opening a whole tree could take minutes, and would mix the datasets in it. */
function opensAsOneDataset({ path, isFolder }: ServedPath): boolean {
  if (!isFolder) return true;
  try {
    const entries = readdirSync(path, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
    return entries.length > 0 && entries.every((entry) => entry.isFile());
  } catch {
    return false;
  }
}

function cannotListen(port: number, { code, message }: NodeJS.ErrnoException): Failure {
  const cause = code === "EADDRINUSE" ? "is in use" : `cannot be listened on (${message})`;
  return { code: "bad-option", message: `Port ${port} ${cause}.`, hint: "Give another --port, or leave it out." };
}

function sshDestination(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container's user may have no name.
    return hostname();
  }
}

function announce({ host, port, token }: RunningServer, served: ServedPath[], json: boolean): void {
  // After the "#", the token is in no request line and no log.
  const url = `http://${host}:${port}/#token=${token}`;
  const ssh = `ssh -N -L ${port}:${host}:${port} ${shellWord(sshDestination())}`;
  const paths = served.map(({ path }) => path);
  if (json) printJson({ url, port, token, ssh, paths });
  else {
    print(
      "Serving, to read and write:",
      ...paths.map((path) => `  ${oneLine(path)}`),
      "From another computer, first run:",
      `  ${style("bold", oneLine(ssh))}`,
      "Then open this address, and keep it to yourself:",
      `  ${style("accent", url)}`,
      style("dim", "Ctrl-C stops the server."),
    );
  }
}

function stopOnSignals(server: RunningServer): void {
  let stoppedAt: number | undefined;
  const stop = (): void => {
    if (stoppedAt === undefined) void server.stop().then(() => process.exit(0));
    stoppedAt ??= performance.now();
    if (performance.now() - stoppedAt > REPEAT_MS) process.exit(COULD_NOT_RUN);
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);

  // The SSH session that started it has dropped, and its owner is likely to be back.
  let idleMinutes = 0;
  process.on("SIGHUP", () => {});
  process.once("SIGHUP", () => {
    setInterval(() => {
      idleMinutes = server.isInUse() ? 0 : idleMinutes + 1;
      if (idleMinutes >= IDLE_MINUTES) stop();
    }, MINUTE_MS);
  });
}

export function serve(program: Command, { root }: Session): void {
  program
    .command("serve")
    .description("show the window in a browser, for data on a machine with no display")
    .argument("[path...]", "the only folders or files that it may read and write (default: the current folder)")
    .option("--port <n>", `on 127.0.0.1; 0 takes any (default: ${USUAL_PORT}, or any if that is in use)`, portNumber)
    .option("--json", "print the address as JSON")
    .addHelpText("after", "\nExample:\n  shardscope serve /data/fineweb /scratch/shards")
    .action(async (paths: string[], flags: { port?: number; json?: boolean }) => {
      const given = (paths.length > 0 ? paths : ["."]).map(toServed);
      const served = [...new Map(given.map((it) => [it.path, it])).values()];
      const bundle = join(root, "out", "server", "index.cjs");
      if (![bundle, join(root, "out", "renderer", "index.html")].every(existsSync)) {
        const hint = "`npm run build` in a checkout builds it.";
        throw new FailureError({ code: "not-found", message: "The server has not been built.", hint });
      }
      const start: typeof startServer = createRequire(bundle)(bundle).startServer;
      const opensAtOnce = paths.length > 0 && (served.length === 1 || served.every(({ isFolder }) => !isFolder));
      const launchPaths = opensAtOnce && served.every(opensAsOneDataset) ? served.map(({ path }) => path) : [];
      const listen = (port: number): Promise<RunningServer> =>
        start({ root, served, launchPaths, port }).catch((error) => {
          if (flags.port === undefined && port !== 0) return listen(0);
          throw new FailureError(cannotListen(port, error));
        });
      const server = await listen(flags.port ?? USUAL_PORT);
      stopOnSignals(server);
      announce(server, served, flags.json === true);
    });
}
