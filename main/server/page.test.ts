import { expect, test } from "vitest";
import { tokenizeDefaults } from "../contract/defaults.ts";
import type { Request } from "../contract/index.ts";
import type { JobRequest } from "../contract/jobs.ts";
import type { ToPage } from "../contract/remote.ts";
import { JobQueue } from "../engine/job-queue.ts";
import { SharedEngine } from "../engine/shared-engine.ts";
import type { EngineListener } from "../engine/supervisor.ts";
import { createHost } from "./host.ts";
import { Page } from "./page.ts";

/** With an engine that ends a call only when the test says so. */
function openPage() {
  const [requests, told]: [Request[], Array<ToPage | undefined>] = [[], []];
  let listener: EngineListener;
  const spawn = (given: EngineListener) => {
    listener = given;
    return { send: (request: Request) => void requests.push(request), kill: () => {} };
  };
  const engine = new SharedEngine(spawn, () => {});
  const page = new Page({ engine, host: createHost("", [], [], new JobQueue(engine)) });
  page.link.attach(({ message }) => told.push(message));
  const succeed = (id: number, value: unknown) => listener.reply({ type: "end", id, outcome: { ok: true, value } });
  return { page, requests, told, succeed };
}

test("a call past the limit is refused, until another has ended", () => {
  const { page, requests, told, succeed } = openPage();
  for (let id = 1; id <= 257; id++) page.receive({ type: "call", id, method: "identify", params: {} });
  expect(told).toMatchObject([{ id: 257, outcome: { failure: { code: "over-limit" } } }]);
  succeed(1, null);
  page.receive({ type: "call", id: 258, method: "identify", params: {} });
  expect(requests).toHaveLength(257);
});

test("a page that goes leaves its job running, and nothing open", () => {
  const { page, requests, succeed } = openPage();
  for (const id of [1, 2]) page.receive({ type: "call", id, method: "open", params: {} });
  const options = { ...tokenizeDefaults, inputs: ["in"], out: "out" };
  const params: JobRequest = { id: "a", method: "tokenize", options, datasets: [] };
  page.receive({ type: "ask", id: 1, question: { method: "addJob", params } });
  expect(requests[2]).toMatchObject({ method: "tokenize" });
  succeed(1, { id: 71 });
  page.leave();
  succeed(2, { id: 72 });
  expect(requests.slice(3)).toMatchObject([
    { type: "cancel", id: 2 },
    { method: "close", params: { dataset: 71 } },
    { method: "close", params: { dataset: 72 } },
  ]);
});

test("a page can neither bypass the queue nor compare a dataset that it did not open", () => {
  const { page, requests, told, succeed } = openPage();
  page.receive({ type: "call", id: 1, method: "open", params: {} });
  succeed(1, { id: 71 });
  page.receive({ type: "call", id: 2, method: "convert", params: { dataset: 71 } });
  page.receive({ type: "call", id: 3, method: "compare", params: { a: { dataset: 71 }, b: { dataset: 72 } } });
  page.receive({ type: "call", id: 4, method: "compare", params: { a: { dataset: 71 }, b: { dataset: 71 } } });
  page.receive({ type: "call", id: 5, method: "compare", params: { a: { dataset: 71 }, b: [72, [0]] } });
  expect(told.slice(1)).toMatchObject([
    { id: 2, outcome: { failure: { code: "bad-option" } } },
    { id: 3, outcome: { failure: { code: "not-open" } } },
    { id: 5, outcome: { failure: { code: "not-open" } } },
  ]);
  expect(requests).toMatchObject([{ method: "open" }, { method: "compare" }]);
});
