import type { Method, Params, Reply, Request } from "../contract/index.ts";
import type { Engine } from "./engine.ts";

/** Serves one client over any transport: returns the handler for its requests, and answers through `send`. */
export function connect(engine: Engine, send: (reply: Reply) => void): (request: Request) => void {
  const running = new Map<number, AbortController>();
  return (request) => {
    const { id } = request;
    if (request.type === "cancel") {
      running.get(id)?.abort();
      return;
    }
    const controller = new AbortController();
    running.set(id, controller);
    // The core checks the method and its parameters when it parses them.
    void engine
      .call(request.method, request.params as Params<Method>, {
        signal: controller.signal,
        onProgress: (progress) => send({ type: "progress", id, progress }),
      })
      .then((outcome) => {
        running.delete(id);
        send({ type: "end", id, outcome });
      });
  };
}
