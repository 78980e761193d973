import type { Method, Reply, Request } from "../contract/index.ts";
import { pace } from "../presentation/wording.ts";

/** The calls that the taskbar follows. Of several at once it shows the earliest in this list. */
const JOBS: Method[] = ["tokenize", "search", "validate"];

/** Follows the long calls as they pass between the page and the engine. */
export class Activity {
  readonly #jobs = new Map<number, { method: Method; share: number }>();
  readonly #changed: (share: number | null) => void;

  /** `changed` gets null when nothing is running. */
  constructor(changed: (share: number | null) => void) {
    this.#changed = changed;
  }

  /** The id of the tokenize call that is running. */
  get tokenizing(): number | undefined {
    return [...this.#jobs].find(([, { method }]) => method === "tokenize")?.[0];
  }

  note(message: Request | Reply): void {
    const job = this.#jobs.get(message.id);
    if (message.type === "call" && JOBS.includes(message.method)) {
      this.#jobs.set(message.id, { method: message.method, share: 0 });
    } else if (job && message.type === "progress") job.share = pace(message.progress).share;
    else if (job && message.type === "end") this.#jobs.delete(message.id);
    else return;
    const [foremost] = [...this.#jobs.values()].sort((a, b) => JOBS.indexOf(a.method) - JOBS.indexOf(b.method));
    this.#changed(foremost?.share ?? null);
  }

  clear(): void {
    this.#jobs.clear();
    this.#changed(null);
  }
}
