// The server's side of one loaded page. It outlasts any number of sockets.
import { answer, type Host, type JobRequest } from "../contract/host.ts";
import type { Failure, Outcome, Request } from "../contract/index.ts";
import { Link } from "../contract/link.ts";
import type { ServerMethod, ToPage, ToServer } from "../contract/remote.ts";
import { Holdings } from "./holdings.ts";
import type { Job, Jobs } from "./jobs.ts";
import type { CallListener, Cancel, SharedEngine } from "./shared-engine.ts";

/** Each has a thread in the engine. */
const MOST_CALLS = 256;

const NOT_OPEN: Failure = { code: "not-open", message: "The dataset is no longer open.", hint: "Open it again." };
const TOO_MANY: Failure = {
  code: "over-limit",
  message: `This page has ${MOST_CALLS} calls under way.`,
  hint: "Wait for some of them to end.",
};

export interface Services {
  engine: SharedEngine;
  jobs: Jobs;
  host: Pick<Host, ServerMethod>;
  /** Tells the other pages of a new job. */
  share(job: Job, from: Page): void;
}

export class Page {
  readonly link = new Link<ToPage, ToServer>();
  readonly #services: Services;
  readonly #holdings = new Holdings();
  /** `leave` is for when the page goes: a call is cancelled, and a job is only no longer followed. */
  readonly #calls = new Map<number, { cancel: Cancel; leave: () => void }>();
  readonly #offered = new Map<number, Job>();
  #isGone = false;

  constructor(services: Services) {
    this.#services = services;
  }

  receive(message: ToServer): void {
    const { id } = message;
    if (message.type === "cancel") this.#calls.get(id)?.cancel();
    else if (message.type === "ask") {
      const { method, params } = message.question;
      void answer(method, () => this.#services.host[method](params as never)).then((outcome) =>
        this.link.send({ type: "answer", id, outcome }),
      );
    } else if (this.#calls.has(id)) throw new Error("a call's id is in use");
    else if (this.#calls.size >= MOST_CALLS) this.#end(id, { ok: false, failure: TOO_MANY });
    else this.#call(message);
  }

  offer(job: Job): void {
    this.#offered.set(job.about.key, job);
    this.link.send({ type: "event", event: { type: "job", job: job.about } });
  }

  loseEngine(failure: Failure): void {
    this.#holdings.clear();
    this.link.send({ type: "event", event: { type: "engine-restarted", failure } });
  }

  leave(): void {
    this.#isGone = true;
    this.link.detach();
    for (const { leave } of this.#calls.values()) leave();
    this.#holdings.release(this.#services.engine);
  }

  #call({ id, method, params, job: key }: Extract<Request, { type: "call" }>): void {
    const { engine, jobs, share } = this.#services;
    const fields = (params ?? {}) as Record<string, unknown>;
    if (key !== undefined) {
      const job = this.#offered.get(key);
      if (!job) throw new Error("there is no such job");
      this.#offered.delete(key);
      this.#follow(id, job);
    } else if (!this.#holdings.covers(method, fields)) this.#end(id, { ok: false, failure: NOT_OPEN });
    else if (method === "tokenize" || method === "convert") {
      const job = jobs.add({ method, params, dataset: this.#holdings.dataset(fields.dataset) } as JobRequest);
      this.#follow(id, job);
      share(job, this);
    } else {
      const cancel = engine.call(method, params, {
        progress: (progress) => this.link.sendOnce({ type: "progress", id, progress }),
        end: (outcome) => {
          if (outcome.ok) this.#holdings.note(method, params, outcome.value);
          if (this.#isGone) this.#holdings.release(engine);
          this.#end(id, outcome);
        },
      });
      this.#calls.set(id, { cancel, leave: cancel });
    }
  }

  #follow(id: number, job: Job): void {
    const { jobs } = this.#services;
    const listener: CallListener = {
      progress: (progress) => this.link.sendOnce({ type: "progress", id, progress }),
      end: (outcome) => this.#end(id, outcome, () => jobs.forget(job)),
    };
    this.#calls.set(id, { cancel: () => jobs.cancel(job), leave: () => job.followers.delete(listener) });
    jobs.follow(job, listener);
  }

  #end(id: number, outcome: Outcome<unknown>, onArrival?: () => void): void {
    this.#calls.delete(id);
    this.link.send({ type: "end", id, outcome }, onArrival);
  }
}
