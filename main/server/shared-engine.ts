import type { Failure, Method, Outcome, Progress } from "../contract/index.ts";
import { type EngineListener, type EngineProcess, Supervisor } from "../engine/supervisor.ts";

export interface CallListener {
  progress?(progress: Progress): void;
  end?(outcome: Outcome<unknown>): void;
}

export type Cancel = () => void;

/** One supervised engine for all pages, each of which numbers its calls in its own way. */
export class SharedEngine {
  readonly #supervisor: Supervisor;
  readonly #listeners = new Map<number, CallListener>();
  #lastId = 0;

  constructor(spawn: (listener: EngineListener) => EngineProcess, died: (failure: Failure) => void) {
    this.#supervisor = new Supervisor(spawn, {
      died,
      reply: (reply) => {
        const listener = this.#listeners.get(reply.id);
        if (reply.type === "progress") return listener?.progress?.(reply.progress);
        this.#listeners.delete(reply.id);
        listener?.end?.(reply.outcome);
      },
    });
  }

  call(method: Method, params: unknown, listener: CallListener = {}): Cancel {
    const id = ++this.#lastId;
    this.#listeners.set(id, listener);
    this.#supervisor.send({ type: "call", id, method, params });
    return () => this.#supervisor.send({ type: "cancel", id });
  }

  stop(): void {
    this.#supervisor.stop();
  }
}
