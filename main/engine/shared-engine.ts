import type { Failure, Method, Outcome, Progress } from "../contract/index.ts";
import { type EngineListener, type EngineProcess, Supervisor } from "./supervisor.ts";

export interface CallListener {
  progress?(progress: Progress): void;
  end?(outcome: Outcome<unknown>): void;
}

export type Cancel = () => void;

/** One supervised engine for the job queue and all pages. It numbers their calls, so that ids cannot collide. */
export class SharedEngine {
  readonly #supervisor: Supervisor;
  readonly #listeners = new Map<number, CallListener>();
  #lastId = 0;
  #deaths = 0;

  constructor(spawn: (listener: EngineListener) => EngineProcess, died: (failure: Failure) => void) {
    this.#supervisor = new Supervisor(spawn, {
      died: (failure) => {
        this.#deaths += 1;
        died(failure);
      },
      reply: (reply) => {
        const listener = this.#listeners.get(reply.id);
        if (reply.type === "progress") return listener?.progress?.(reply.progress);
        this.#listeners.delete(reply.id);
        listener?.end?.(reply.outcome);
      },
    });
  }

  /** Changes when the engine dies. A dataset id is valid only in the generation that gave it out. */
  get generation(): number {
    return this.#deaths;
  }

  /** Starts the process now, so that the first call does not wait for it. */
  start(): void {
    this.#supervisor.start();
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
