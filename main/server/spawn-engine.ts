import { fork } from "node:child_process";
import { join } from "node:path";
import type { Reply } from "../contract/index.ts";
import { appendStderr, exitFailure } from "../engine/exit-failure.ts";
import type { EngineListener, EngineProcess } from "../engine/supervisor.ts";

/** Starts an engine that can reach nothing but `served`. */
export function spawnEngine(root: string, served: string[], listener: EngineListener): EngineProcess {
  const child = fork(join(root, "out", "server", "engine.cjs"), [root, ...served], {
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let written = "";
  const keep = (text: string): void => {
    written = appendStderr(written, text);
  };
  child.stderr?.setEncoding("utf8").on("data", keep);
  // The process did not start, or died while a request was being sent. Either way "close" follows.
  child.on("error", ({ message }) => keep(`${message}\n`));
  child.on("message", (reply) => listener.reply(reply as Reply));
  child.once("close", (code, signal) => listener.died(exitFailure(signal ?? code ?? 0, written)));
  return { send: (request) => void child.send?.(request), kill: () => void child.kill("SIGKILL") };
}
