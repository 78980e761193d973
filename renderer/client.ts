// The renderer's only way out. Its `Bridge` comes from the preload on the desktop, and is a socket in a browser.
import type { Bridge, HostEvent, HostMethod, HostParams, HostResult } from "../main/contract/host.ts";
import type { Method, Outcome, Params, Progress, Reply, Result } from "../main/contract/index.ts";
import { browserBridge } from "./browser/bridge.ts";

declare global {
  interface Window {
    shardscope?: Bridge<File>;
  }
}

interface CallControl {
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

export const isServed = window.shardscope === undefined;
const bridge = window.shardscope ?? browserBridge();
const running = new Map<number, (reply: Reply) => void>();
let lastId = 0;

bridge.onReply((reply) => running.get(reply.id)?.(reply));

/** Calls the engine. Never rejects: a failure, cancellation included, is an outcome. */
export function call<M extends Method>(
  method: M,
  params: Params<M>,
  { onProgress, signal }: CallControl = {},
): Promise<Outcome<Result<M>>> {
  const id = ++lastId;
  const cancel = (): void => bridge.send({ type: "cancel", id });
  return new Promise((resolve) => {
    running.set(id, (reply) => {
      if (reply.type === "progress") return onProgress?.(reply.progress);
      running.delete(id);
      signal?.removeEventListener("abort", cancel);
      resolve(reply.outcome as Outcome<Result<M>>);
    });
    bridge.send({ type: "call", id, method, params });
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
  });
}

/** Calls the host: Electron's main process, or the server. */
export function ask<M extends HostMethod>(method: M, params: HostParams<M>): Promise<Outcome<HostResult<M>>> {
  return bridge.ask(method, params);
}

export function onHostEvent(listener: (event: HostEvent) => void): void {
  bridge.onEvent(listener);
}

export function droppedPaths(files: FileList): string[] {
  return Array.from(files, (file) => bridge.pathOf(file)).filter((path) => path !== "");
}
