// Runs the window's stores on Node, against the real engine. A test imports this before any store.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, vi } from "vitest";
import { Engine } from "../../main/engine/engine.ts";
import { nameInTerminal } from "../../main/presentation/mentions.ts";

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), "shardscope-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
Object.assign(process.env, { XDG_CACHE_HOME: join(scratch, "cache"), HF_HOME: join(scratch, "huggingface") });

/** What the page has done outside itself, and what the next file dialog answers. */
export const host = { calls: [], openDatasets: new Set(), clipboard: "", chosen: [] };

const engine = new Engine(join(import.meta.dirname, "..", ".."), { shown: nameInTerminal });
const running = new Map();
let reply = (_) => {};

async function send({ type, id, method, params }) {
  if (type === "cancel") return running.get(id)?.abort();
  running.set(id, new AbortController());
  host.calls.push(method);
  const outcome = await engine.call(method, params, { signal: running.get(id).signal });
  if (outcome.ok && method === "open") host.openDatasets.add(outcome.value.id);
  if (method === "close") host.openDatasets.delete(params.dataset);
  reply({ type: "end", id, outcome });
}

async function ask(method, params) {
  if (method === "copy") host.clipboard = params.text;
  return { ok: true, value: { choose: host.chosen, proposeOutput: join(scratch, "out") }[method] ?? null };
}

const onReply = (listener) => {
  reply = listener;
};
vi.stubGlobal("window", { shardscope: { send, ask, onReply } });

export const until = (condition) => vi.waitUntil(condition, { timeout: 15_000, interval: 5 });
