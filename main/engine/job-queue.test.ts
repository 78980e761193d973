import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { convertDefaults, tokenizeDefaults } from "../contract/defaults.ts";
import type { Failure, FailureCode, Method, Outcome, Progress, Request } from "../contract/index.ts";
import { applyJobEvent, type Job, type JobRequest } from "../contract/jobs.ts";
import { JobQueue, MAX_JOBS } from "./job-queue.ts";
import { SharedEngine } from "./shared-engine.ts";
import type { EngineListener } from "./supervisor.ts";

const failure = (code: FailureCode): Failure => ({ code, message: code, hint: "" });

function tokenizing(id: string, out = id): JobRequest {
  return { id, method: "tokenize", options: { ...tokenizeDefaults, inputs: ["in"], out }, datasets: [] };
}

function exporting(id: string, more = {}): JobRequest {
  const dataset = { name: "set", paths: ["set"], tokenizer: "gpt2", separator: null };
  const options = { ...convertDefaults, format: "npy" as const, out: id, ...more };
  return { id, method: "convert", options, datasets: [dataset] };
}

/** A queue whose engine ends a call only when the test says so. */
function setUp() {
  const requests: Request[] = [];
  let listener: EngineListener;
  const spawn = (given: EngineListener) => {
    listener = given;
    return { send: (request: Request) => void requests.push(request), kill: () => {} };
  };
  const queue = new JobQueue(new SharedEngine(spawn, () => {}));
  const calls = () => requests.filter((request) => request.type === "call");
  const latest = (method: Method): number => {
    expect(calls().at(-1)?.method).toBe(method);
    return calls().at(-1)?.id ?? -1;
  };
  const end = (method: Method, outcome: Outcome<unknown>) => {
    listener.reply({ type: "end", id: latest(method), outcome });
    return setImmediate();
  };
  return {
    queue,
    requests,
    methods: () => calls().map(({ method }) => method),
    states: () => queue.jobs.map(({ id, state }) => `${id} ${state.is}`),
    succeed: (method: Method, value: unknown = null) => end(method, { ok: true, value }),
    fail: (method: Method, code: FailureCode) => end(method, { ok: false, failure: failure(code) }),
    report: (method: Method, progress: Partial<Progress>) =>
      listener.reply({ type: "progress", id: latest(method), progress: progress as Progress }),
    die: () => {
      listener.died(failure("engine-stopped"));
      return setImmediate();
    },
  };
}

test("jobs of every kind run one at a time and in order, past a failure", async () => {
  const { queue, states, succeed, fail } = setUp();
  for (const job of [tokenizing("a"), exporting("b"), tokenizing("c")]) queue.add(job);
  expect(states()).toEqual(["a running", "b waiting", "c waiting"]);
  await succeed("tokenize", { tokens: 5 });
  expect(states()).toEqual(["a finished", "b running", "c waiting"]);
  await fail("open", "not-found");
  await succeed("unfinished_export");
  expect(states()).toEqual(["a finished", "b failed", "c running"]);
  expect(queue.jobs[0]?.state).toEqual({ is: "finished", report: { tokens: 5 } });
});

test("an export opens and closes its own dataset, whichever one its options name", async () => {
  const { queue, requests, states, succeed } = setUp();
  queue.add(exporting("a", { dataset: 1 }));
  await succeed("open", { id: 71 });
  await succeed("convert");
  await succeed("close");
  expect(requests).toMatchObject([
    { method: "open", params: { paths: ["set"], tokenizer: "gpt2" } },
    { method: "convert", params: { dataset: 71, out: "a" } },
    { method: "close", params: { dataset: 71 } },
  ]);
  expect(states()).toEqual(["a finished"]);
});

test("an export that is cancelled while its dataset opens writes nothing", async () => {
  const { queue, methods, succeed } = setUp();
  queue.add(exporting("a"));
  queue.cancel("a");
  await succeed("open", { id: 71 });
  await succeed("close");
  await succeed("unfinished_export");
  expect(methods()).toEqual(["open", "close", "unfinished_export"]);
  expect(queue.jobs[0]?.state).toMatchObject({ is: "cancelled", resumable: false });
});

test.each([
  [{ documents: 3 }, true],
  [null, false],
])("with the journal %j, a cancelled tokenize job is resumable: %s", async (journal, resumable) => {
  const { queue, requests, succeed, fail } = setUp();
  queue.add(tokenizing("a"));
  queue.cancel("a");
  expect(requests.at(-1)).toEqual({ type: "cancel", id: requests[0]?.id });
  await fail("tokenize", "cancelled");
  await succeed("unfinished", journal);
  expect(queue.jobs[0]?.state).toMatchObject({ is: "cancelled", resumable });
});

test("cancelling everything waits for the running job and starts no other", async () => {
  const { queue, methods, states, succeed, fail } = setUp();
  for (const job of [tokenizing("a"), exporting("b")]) queue.add(job);
  const atTheEnd = queue.cancelAll().then(states);
  await fail("tokenize", "cancelled");
  await succeed("unfinished");
  expect(await atTheEnd).toEqual(["a cancelled", "b cancelled"]);
  expect(methods()).toEqual(["tokenize", "unfinished"]);
  expect(queue.running).toBeUndefined();
});

test("when the engine dies, the next job runs and the dead engine's dataset id is not closed", async () => {
  const { queue, methods, states, succeed, die } = setUp();
  for (const job of [exporting("a"), tokenizing("b")]) queue.add(job);
  await succeed("open", { id: 1 });
  await die();
  await succeed("unfinished_export", { shards: 1 });
  expect(states()).toEqual(["a failed", "b running"]);
  expect(queue.jobs[0]?.state).toMatchObject({ resumable: true });
  expect(methods()).toEqual(["open", "convert", "unfinished_export", "tokenize"]);
});

test("an ended job stays until it is dismissed or its folder is written again", async () => {
  const { queue, states, succeed } = setUp();
  for (const id of ["a", "b"]) queue.add(tokenizing(id));
  for (const id of ["a", "b"]) queue.dismiss(id);
  expect(() => queue.add(tokenizing("c", "b/"))).toThrow("writes to this folder");
  await succeed("tokenize");
  await succeed("tokenize");
  expect(states()).toEqual(["a finished", "b finished"]);
  queue.dismiss("a");
  queue.add(tokenizing("c", "b/"));
  expect(states()).toEqual(["c running"]);
});

test("a repeated id and a job past the limit are refused", () => {
  const { queue } = setUp();
  for (let number = 0; number < MAX_JOBS; number++) queue.add(tokenizing(`${number}`));
  expect(() => queue.add(tokenizing("0", "elsewhere"))).toThrow("in use");
  expect(() => queue.add(tokenizing("more"))).toThrow(`${MAX_JOBS} jobs`);
  expect(queue.jobs).toHaveLength(MAX_JOBS);
});

test("a mirror that misses progress events still gets every warning", () => {
  const { queue, report } = setUp();
  let mirror: Job[] = [];
  queue.subscribe((event) => {
    if (event.type !== "job-progress") mirror = applyJobEvent(mirror, event);
  });
  queue.add(tokenizing("a"));
  report("tokenize", { bytesDone: 1, partial: ["first"] });
  report("tokenize", { bytesDone: 2, partial: ["first", "second"] });
  report("tokenize", { bytesDone: 3, partial: null });
  expect(mirror[0]?.state).toMatchObject({ warnings: ["first", "second"] });
  expect(queue.jobs[0]?.state).toMatchObject({ warnings: ["first", "second"], progress: { bytesDone: 3 } });
});
