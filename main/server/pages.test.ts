import { EventEmitter } from "node:events";
import { afterEach, expect, test, vi } from "vitest";
import { FORGOTTEN } from "../contract/remote.ts";
import { JobQueue } from "../engine/job-queue.ts";
import { SharedEngine } from "../engine/shared-engine.ts";
import { createHost } from "./host.ts";
import { Pages } from "./pages.ts";

const CUT = 1006;

afterEach(() => vi.useRealTimers());

test("pages that a cut takes away all come back, and later only the last 16 to leave are kept", () => {
  vi.useFakeTimers();
  const engine = new SharedEngine(
    () => ({ send() {}, kill() {} }),
    () => {},
  );
  const queue = new JobQueue(engine);
  const pages = new Pages({ machine: "", served: [] }, { engine, host: createHost("", [], [], queue) }, queue);
  const connectAll = (isBack) =>
    Array.from({ length: 40 }, (_, name) => {
      const socket = Object.assign(new EventEmitter(), { send() {}, close: vi.fn() });
      pages.connect(socket, `${name}`, isBack);
      return socket;
    });

  for (const socket of connectAll(false)) socket.emit("close", CUT);
  vi.advanceTimersByTime(60_000);
  const back = connectAll(true);
  expect(pages.connected).toBe(40);
  for (const socket of back.reverse()) socket.emit("close", CUT);
  vi.advanceTimersByTime(3_600_000);
  const closed = connectAll(true).map(({ close }) => close.mock.lastCall?.[0]);
  expect(closed).toEqual([...Array(16).fill(undefined), ...Array(24).fill(FORGOTTEN)]);
});
