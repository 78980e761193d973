import { join } from "node:path";
import { utilityProcess } from "electron";
import { appendStderr, exitFailure, reportedFailure } from "../engine/exit-failure.ts";
import type { EngineListener, EngineProcess } from "../engine/supervisor.ts";

const DRAIN_LIMIT_MS = 1000;

export function spawnEngine(root: string, listener: EngineListener): EngineProcess {
  const child = utilityProcess.fork(join(root, "out", "main", "engine.js"), [root], {
    serviceName: "Shardscope engine",
    // Electron aborts if it has to inherit an output that is not there, as when Windows starts it with no console.
    stdio: ["ignore", "ignore", "pipe"],
  });
  const { stderr } = child;
  let written = "";
  const keep = (text: string): void => {
    written = appendStderr(written, text);
  };
  stderr?.setEncoding("utf8").on("data", keep);

  /** The exit event can arrive before the last of standard error. */
  const drained = (): Promise<void> =>
    new Promise((resolve) => {
      const resolveIfReported = (): void => void (reportedFailure(written) && resolve());
      stderr?.off("data", keep).on("data", keep).on("data", resolveIfReported).once("end", resolve).resume();
      setTimeout(resolve, DRAIN_LIMIT_MS);
      resolveIfReported();
    });

  child.on("message", listener.reply);
  child.once("exit", (code) => {
    // Electron strips the stream of its listeners right after this event, so we add ours again on the next tick.
    setImmediate(() => void drained().then(() => listener.died(exitFailure(code, written))));
  });
  return { send: (request) => child.postMessage(request), kill: () => void child.kill() };
}
