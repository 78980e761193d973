import type { Failure, Reply, Request } from "../contract/index.ts";

export interface EngineProcess {
  send(request: Request): void;
  kill(): void;
}

export interface EngineListener {
  reply(reply: Reply): void;
  died(failure: Failure): void;
}

/** Guarantees that every call ends exactly once, even when the engine's process dies. */
export class Supervisor {
  readonly #spawn: (listener: EngineListener) => EngineProcess;
  readonly #client: EngineListener;
  readonly #pending = new Set<number>();
  #engine: EngineProcess | null = null;

  constructor(spawn: (listener: EngineListener) => EngineProcess, client: EngineListener) {
    this.#spawn = spawn;
    this.#client = client;
  }

  /** A dead engine is replaced by the next call and not at once, so one that cannot start does not loop. */
  start(): EngineProcess {
    if (this.#engine) return this.#engine;
    const engine = this.#spawn({
      reply: (reply) => this.#engine === engine && this.#forward(reply),
      died: (failure) => this.#engine === engine && this.#handleDeath(failure),
    });
    this.#engine = engine;
    return engine;
  }

  send(request: Request): void {
    if (request.type === "call") this.#pending.add(request.id);
    if (this.#pending.has(request.id)) this.start().send(request);
  }

  /** Kills the engine without ending its calls. For shutdown, when no client is listening. */
  stop(): void {
    const engine = this.#engine;
    this.#engine = null;
    this.#pending.clear();
    engine?.kill();
  }

  #forward(reply: Reply): void {
    if (reply.type === "end") this.#pending.delete(reply.id);
    this.#client.reply(reply);
  }

  #handleDeath(failure: Failure): void {
    const orphans = [...this.#pending];
    this.#engine = null;
    this.#pending.clear();
    this.#client.died(failure);
    for (const id of orphans) this.#client.reply({ type: "end", id, outcome: { ok: false, failure } });
  }
}
