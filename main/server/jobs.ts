// The calls that write a dataset. They belong to the server, and go on whatever becomes of the page that began them.
import type { JobRequest, ServerJob } from "../contract/host.ts";
import type { Outcome, Progress } from "../contract/index.ts";
import type { CallListener, Cancel, SharedEngine } from "./shared-engine.ts";

const CANCELLED: Outcome<never> = {
  ok: false,
  failure: { code: "cancelled", message: "The job was cancelled before its turn.", hint: "Start it again." },
};

export interface Job {
  about: ServerJob;
  followers: Set<CallListener>;
  /** Set once it runs. */
  cancel?: Cancel;
  outcome?: Outcome<unknown>;
}

export class Jobs {
  readonly #engine: SharedEngine;
  /** In the order they came. One that has ended stays until a page has heard how. */
  readonly #jobs = new Set<Job>();
  #lastKey = 0;

  constructor(engine: SharedEngine) {
    this.#engine = engine;
  }

  get all(): Job[] {
    return [...this.#jobs];
  }

  get pending(): Job[] {
    return this.all.filter(({ outcome }) => !outcome);
  }

  add(request: JobRequest): Job {
    const job: Job = { about: { ...request, key: ++this.#lastKey }, followers: new Set() };
    this.#jobs.add(job);
    // An export must get hold of its dataset while that is open.
    if (request.method === "tokenize") this.#runNext();
    else this.#run(job);
    return job;
  }

  follow(job: Job, listener: CallListener): void {
    if (job.outcome) listener.end?.(job.outcome);
    else job.followers.add(listener);
  }

  cancel(job: Job): void {
    if (job.cancel) job.cancel();
    else if (!job.outcome) this.#end(job, CANCELLED);
  }

  /** Resolves when the running ones have tidied their folders. */
  async cancelAll(): Promise<void> {
    const latestFirst = this.pending.reverse();
    const ends = latestFirst.map((job) => new Promise((end) => this.follow(job, { end })));
    for (const job of latestFirst) this.cancel(job);
    await Promise.all(ends);
  }

  forget(job: Job): void {
    this.#jobs.delete(job);
  }

  /** One at a time, since each takes every core. */
  #runNext(): void {
    const next = this.pending.find(({ about }) => about.method === "tokenize");
    if (next && !next.cancel) this.#run(next);
  }

  #run(job: Job): void {
    // The engine gives a warning once, and a page that comes later needs it too.
    let partial: Progress["partial"] = null;
    job.cancel = this.#engine.call(job.about.method, job.about.params, {
      progress: (progress) => {
        partial = progress.partial ?? partial;
        for (const follower of job.followers) follower.progress?.({ ...progress, partial });
      },
      end: (outcome) => this.#end(job, outcome),
    });
  }

  #end(job: Job, outcome: Outcome<unknown>): void {
    job.outcome = outcome;
    for (const follower of job.followers) follower.end?.(outcome);
    job.followers.clear();
    this.#runNext();
  }
}
