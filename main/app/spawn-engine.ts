import { join } from "node:path";
import { utilityProcess } from "electron";
import { exitFailure, reportedFailure, withLatestWords } from "../engine/last-words.ts";
import type { EngineListener, EngineProcess } from "../engine/supervisor.ts";

const DRAIN_LIMIT_MS = 1000;

export function spawnEngine(root: string, listener: EngineListener): EngineProcess {
  const child = utilityProcess.fork(join(root, "out", "main", "engine.js"), [root], {
    serviceName: "Shardscope engine",
    stdio: ["ignore", "inherit", "pipe"],
  });
  const { stderr } = child;
  let written = "";
  const keep = (text: string): void => {
    written = withLatestWords(written, text);
  };
  stderr?.setEncoding("utf8").on("data", keep);

  /** The exit can overtake the last output. */
  const drained = (): Promise<void> =>
    new Promise((resolve) => {
      const resolveIfReported = (): void => void (reportedFailure(written) && resolve());
      stderr?.off("data", keep).on("data", keep).on("data", resolveIfReported).once("end", resolve).resume();
      setTimeout(resolve, DRAIN_LIMIT_MS);
      resolveIfReported();
    });

  child.on("message", listener.reply);
  child.once("exit", (code) => {
    // Electron strips the stream of its listeners right after this event, so ours go back on a turn later.
    setImmediate(() => void drained().then(() => listener.died(exitFailure(code, written))));
  });
  return { send: (request) => child.postMessage(request), kill: () => void child.kill() };
}
