// A job of thousands of small shards, each synced, lasts long enough to be interrupted after its first.
import { existsSync, readdirSync, truncateSync } from "node:fs";
import { expect, vi } from "vitest";
import { jsonl, test } from "./run.ts";

const JOB = ["tokenize", "a.jsonl", "--out", "out", "--shard-tokens", "2000", "--threads", "1"];

async function underWay(work) {
  const words = "Some words to tokenize, again and again. ".repeat(50);
  work.write("a.jsonl", jsonl(Array.from({ length: 40_000 }, (_, number) => `${number} ${words}`)));
  const job = work.start(...JOB);
  await vi.waitUntil(() => existsSync(work.path("out/data_train_000000.bin")), { timeout: 60_000, interval: 2 });
  return job;
}

async function errorsIn(work) {
  const { findings } = await work.json("validate", "out");
  return findings.filter((finding) => finding.severity === "error").map((finding) => finding.code);
}

test("Ctrl-C leaves only whole shards, in a folder that validates as unfinished", async ({ work }) => {
  const { child, ended } = await underWay(work);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 2, stderr: expect.stringContaining("error[cancelled]") });
  expect(readdirSync(work.path("out")).filter((name) => !name.endsWith(".bin"))).toEqual(["shardscope.unfinished"]);
  expect(await errorsIn(work)).toEqual(["unfinished"]);
});

test("so does a kill, and the next job clears up after it", async ({ work }) => {
  const { child, ended } = await underWay(work);
  child.kill("SIGKILL");
  await ended;
  expect(await errorsIn(work)).toEqual(["unfinished"]);
  work.write("a.jsonl", jsonl(["Hello"]));
  await work.json(...JOB, "--overwrite");
  expect(readdirSync(work.path("out")).sort()).toEqual(["data_train_000000.bin", "shardscope.json"]);
});

test("a file truncated while mapped ends the command with a message, not a signal", async ({ work }) => {
  const { ended } = await underWay(work);
  truncateSync(work.path("a.jsonl"), 100);
  expect(await ended).toMatchObject({ code: 2, stderr: expect.stringMatching(/error\[file-changed\] .*a\.jsonl: /) });
  expect(existsSync(work.path("out/shardscope.json"))).toBe(false);
});
