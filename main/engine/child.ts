// The engine as a supervised process of its own, whichever way its parent talks to it.
import { writeSync } from "node:fs";
import { setPriority } from "node:os";
import type { MentionNames, Reply, Request } from "../contract/index.ts";
import { connect } from "./connection.ts";
import { Engine } from "./engine.ts";
import { loadFailure } from "./load-failure.ts";

/** A scan takes every core, and the window must still be drawn first. Threads started later inherit this. */
const NICENESS = 5;

function loadEngine(root: string, names: MentionNames, served?: string[]): Engine {
  try {
    return new Engine(root, names, served);
  } catch (error) {
    const { code, message, hint } = loadFailure(error);
    writeSync(2, `error[${code}] ${message}\n  ${hint}\n`);
    process.exit(2);
  }
}

/** Gives the handler for the parent's requests. */
export function startEngineProcess(
  root: string,
  names: MentionNames,
  send: (reply: Reply) => void,
  served?: string[],
): (request: Request) => void {
  try {
    setPriority(NICENESS);
  } catch {
    // It was started at a lower priority still, or the system does not allow a change.
  }
  return connect(loadEngine(root, names, served), send);
}
