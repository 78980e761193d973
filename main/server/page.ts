// The server's side of one loaded page. It outlasts any number of sockets.
import { answer, type Host } from "../contract/host.ts";
import type { Failure } from "../contract/index.ts";
import type { JobEvent } from "../contract/jobs.ts";
import { Link } from "../contract/link.ts";
import type { ServerMethod, ToPage, ToServer } from "../contract/remote.ts";
import { PageCalls } from "../engine/page-calls.ts";
import type { SharedEngine } from "../engine/shared-engine.ts";

/** Each has a thread in the engine. */
const MAX_CALLS = 256;

const TOO_MANY: Failure = {
  code: "over-limit",
  message: `This page has ${MAX_CALLS} calls under way.`,
  hint: "Wait for some of them to end.",
};

export interface Services {
  engine: SharedEngine;
  host: Pick<Host, ServerMethod>;
}

export class Page {
  readonly link = new Link<ToPage, ToServer>();
  readonly #host: Services["host"];
  readonly #calls: PageCalls;

  constructor({ engine, host }: Services) {
    this.#host = host;
    this.#calls = new PageCalls(engine, (reply) =>
      reply.type === "progress" ? this.link.sendOnce(reply) : this.link.send(reply),
    );
  }

  receive(message: ToServer): void {
    const { id } = message;
    if (message.type === "ask") {
      const { method, params } = message.question;
      void answer(method, () => this.#host[method](params as never)).then((outcome) =>
        this.link.send({ type: "answer", id, outcome }),
      );
    } else if (message.type === "call" && this.#calls.isRunning(id)) throw new Error("a call's id is in use");
    else if (message.type === "call" && this.#calls.count >= MAX_CALLS) {
      this.link.send({ type: "end", id, outcome: { ok: false, failure: TOO_MANY } });
    } else this.#calls.receive(message);
  }

  sendJobEvent(change: JobEvent): void {
    const message: ToPage = { type: "event", event: { type: "queue", change } };
    if (change.type === "job-progress") this.link.sendOnce(message);
    else this.link.send(message);
  }

  loseEngine(failure: Failure): void {
    this.#calls.forgetHandles();
    this.link.send({ type: "event", event: { type: "engine-restarted", failure } });
  }

  leave(): void {
    this.link.detach();
    this.#calls.close();
  }
}
