import type { Failure, Outcome, Reply, Request } from "../contract/index.ts";
import { isJobMethod } from "../contract/jobs.ts";
import { OpenHandles } from "./open-handles.ts";
import type { Cancel, SharedEngine } from "./shared-engine.ts";

const NOT_OPEN: Failure = { code: "not-open", message: "The dataset is no longer open.", hint: "Open it again." };
const NOT_QUEUED: Failure = {
  code: "bad-option",
  message: "A call that writes a set must go through the job queue.",
  hint: "This is a bug in Shardscope. Please report it.",
};

/** The calls and open handles of one loaded page. Unlike jobs, they end when the page does. */
export class PageCalls {
  readonly #engine: SharedEngine;
  readonly #reply: (reply: Reply) => void;
  readonly #handles = new OpenHandles();
  readonly #running = new Map<number, Cancel>();
  #isClosed = false;

  constructor(engine: SharedEngine, reply: (reply: Reply) => void) {
    this.#engine = engine;
    // A reloaded page numbers its calls from the start, and would take a late reply for its own.
    this.#reply = (message) => this.#isClosed || reply(message);
  }

  get count(): number {
    return this.#running.size;
  }

  isRunning(id: number): boolean {
    return this.#running.has(id);
  }

  receive(request: Request): void {
    if (request.type === "cancel") this.#running.get(request.id)?.();
    else this.#call(request);
  }

  /** For when the engine has died, because the next one gives out the same ids again. */
  forgetHandles(): void {
    this.#handles.clear();
  }

  close(): void {
    this.#isClosed = true;
    for (const cancel of this.#running.values()) cancel();
    this.#handles.closeAll(this.#engine);
  }

  #call({ id, method, params }: Extract<Request, { type: "call" }>): void {
    const end = (outcome: Outcome<unknown>): void => this.#reply({ type: "end", id, outcome });
    if (isJobMethod(method)) end({ ok: false, failure: NOT_QUEUED });
    else if (!this.#handles.admit(method, { ...(params as object) })) end({ ok: false, failure: NOT_OPEN });
    else {
      const cancel = this.#engine.call(method, params, {
        progress: (progress) => this.#reply({ type: "progress", id, progress }),
        end: (outcome) => {
          this.#running.delete(id);
          if (outcome.ok) this.#handles.record(method, outcome.value);
          if (this.#isClosed) this.#handles.closeAll(this.#engine);
          end(outcome);
        },
      });
      this.#running.set(id, cancel);
    }
  }
}
