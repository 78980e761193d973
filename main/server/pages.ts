// Joins sockets to pages, and decides when a page is gone for good.
import type { WebSocket } from "ws";
import type { Failure } from "../contract/index.ts";
import { FORGOTTEN, HEARTBEAT_MS, type ServerInfo } from "../contract/remote.ts";
import type { JobQueue } from "../engine/job-queue.ts";
import { parseFrame } from "./messages.ts";
import { Page, type Services } from "./page.ts";

/** What a browser says when its page is closed or reloaded. */
const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;

/** A laptop may sleep for days, so this many pages are kept however long they are away. */
const MAX_PAGES_AWAY = 16;
/** A cut tunnel takes every page away at once, so more are kept for a while. */
const GRACE_MS = 10 * 60_000;
const MAX_PAGES_IN_GRACE = 1024;
const MAX_UNACKNOWLEDGED = 2048;
/** On a slow link, progress must not queue up ahead of replies. */
const MAX_BUFFERED_BYTES = 1 << 18;
const MAX_MISSED_HEARTBEATS = 12;

export class Pages {
  readonly #server: ServerInfo;
  readonly #services: Services;
  readonly #queue: JobQueue;
  readonly #pages = new Map<string, Page>();
  readonly #sockets = new Map<Page, WebSocket>();
  /** When each page that is away left, the earliest first. */
  readonly #away = new Map<string, number>();

  constructor(server: ServerInfo, services: Services, queue: JobQueue) {
    this.#server = server;
    this.#services = services;
    this.#queue = queue;
    queue.subscribe((event) => {
      for (const page of this.#pages.values()) page.sendJobEvent(event);
    });
  }

  get connected(): number {
    return this.#sockets.size;
  }

  loseEngine(failure: Failure): void {
    for (const page of this.#pages.values()) page.loseEngine(failure);
  }

  /** The page chooses its own `name`, and says whether it has been here before. */
  connect(socket: WebSocket, name: string, isBack: boolean): void {
    const page = this.#pages.get(name) ?? (isBack ? undefined : this.#welcome(name));
    // A frame that is too large or malformed. The library closes the socket.
    socket.on("error", () => this.#forget(name));
    if (!page) {
      socket.close(FORGOTTEN);
      return;
    }
    const isCurrent = (): boolean => this.#sockets.get(page) === socket;
    this.#sockets.get(page)?.terminate();
    this.#sockets.set(page, socket);
    this.#away.delete(name);
    page.link.attach((frame) => {
      if (frame.number !== undefined || socket.bufferedAmount < MAX_BUFFERED_BYTES) socket.send(JSON.stringify(frame));
    });
    keepAlive(socket, () => page.link.sendOnce());

    socket.on("message", (data, isBinary) => {
      if (!isCurrent()) return;
      try {
        if (isBinary || page.link.backlog > MAX_UNACKNOWLEDGED) throw new Error("refused");
        const message = page.link.accept(parseFrame(String(data)));
        if (message) page.receive(message);
      } catch {
        this.#forget(name);
        socket.close(POLICY_VIOLATION, "The message is not valid.");
      }
    });
    socket.on("close", (code) => {
      if (!isCurrent()) return;
      this.#sockets.delete(page);
      page.link.detach();
      this.#away.set(name, Date.now());
      if (code === GOING_AWAY) this.#forget(name);
      this.#forgetLongGone();
      setTimeout(() => this.#forgetLongGone(), GRACE_MS).unref();
    });
  }

  #forgetLongGone(): void {
    for (const [name, since] of this.#away) {
      const limit = Date.now() - since >= GRACE_MS ? MAX_PAGES_AWAY : MAX_PAGES_IN_GRACE;
      if (this.#away.size > limit) this.#forget(name);
    }
  }

  #welcome(name: string): Page {
    const page = new Page(this.#services);
    this.#pages.set(name, page);
    page.link.send({ type: "hello", server: this.#server });
    page.sendJobEvent({ type: "jobs", jobs: this.#queue.jobs });
    return page;
  }

  #forget(name: string): void {
    const page = this.#pages.get(name);
    if (!page) return;
    this.#pages.delete(name);
    this.#away.delete(name);
    this.#sockets.delete(page);
    page.leave();
  }
}

/** A stalled tunnel closes nothing. A page cannot see pings, so it gets a `beat` as well. */
function keepAlive(socket: WebSocket, beat: () => void): void {
  let missed = 0;
  const timer = setInterval(() => {
    if (++missed > MAX_MISSED_HEARTBEATS) return socket.terminate();
    socket.ping();
    beat();
  }, HEARTBEAT_MS);
  socket.on("pong", () => {
    missed = 0;
  });
  socket.on("close", () => clearInterval(timer));
}
