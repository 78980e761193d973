import type { BrowserWindow } from "electron";
import type { Method, Reply, Request } from "../contract/index.ts";
import type { JobQueue } from "../engine/job-queue.ts";
import { pace } from "../presentation/wording.ts";

const NO_BAR = -1;
/** The page's own long calls, the more important first. A running job comes before both. */
const LONG_CALLS: Method[] = ["search", "validate"];

/** Shows the progress of the most important work on the window's taskbar button. */
export class Taskbar {
  readonly #window: BrowserWindow;
  readonly #queue: JobQueue;
  readonly #calls = new Map<number, { rank: number; share: number }>();

  constructor(window: BrowserWindow, queue: JobQueue) {
    this.#window = window;
    this.#queue = queue;
    queue.subscribe(() => this.#draw());
  }

  /** Takes every message between the page and the engine. */
  observe(message: Request | Reply): void {
    const call = this.#calls.get(message.id);
    if (message.type === "call" && LONG_CALLS.includes(message.method)) {
      this.#calls.set(message.id, { rank: LONG_CALLS.indexOf(message.method), share: 0 });
    } else if (call && message.type === "progress") call.share = pace(message.progress).share;
    else if (call && message.type === "end") this.#calls.delete(message.id);
    else return;
    this.#draw();
  }

  forgetCalls(): void {
    this.#calls.clear();
    this.#draw();
  }

  #draw(): void {
    if (this.#window.isDestroyed()) return;
    const state = this.#queue.running?.state;
    const [call] = [...this.#calls.values()].sort((a, b) => a.rank - b.rank);
    if (state?.is === "running") this.#window.setProgressBar(state.progress ? pace(state.progress).share : 0);
    else this.#window.setProgressBar(call?.share ?? NO_BAR);
  }
}
