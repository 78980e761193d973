import { expect, test } from "vitest";
import type { Request } from "../contract/index.ts";
import type { ToPage } from "../contract/remote.ts";
import type { EngineListener } from "../engine/supervisor.ts";
import { createHost } from "./host.ts";
import { Jobs } from "./jobs.ts";
import { Page } from "./page.ts";
import { SharedEngine } from "./shared-engine.ts";

/** With an engine that ends a call only when the test says so. */
function openPage() {
  const [requests, told]: [Request[], Array<ToPage | undefined>] = [[], []];
  let listener: EngineListener;
  const spawn = (given: EngineListener) => {
    listener = given;
    return { send: (request: Request) => void requests.push(request), kill: () => {} };
  };
  const engine = new SharedEngine(spawn, () => {});
  const page = new Page({ engine, jobs: new Jobs(engine), host: createHost("", [], []), share: () => {} });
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
  for (const [id, method] of (["open", "open", "tokenize"] as const).entries()) {
    page.receive({ type: "call", id, method, params: {} });
  }
  succeed(1, { id: 71 });
  page.leave();
  succeed(2, { id: 72 });
  expect(requests.slice(3)).toMatchObject([
    { type: "cancel", id: 2 },
    { method: "close", params: { dataset: 71 } },
    { method: "close", params: { dataset: 72 } },
  ]);
});
