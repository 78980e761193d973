// A job of hundreds of small shards, each synced, lasts long enough to be interrupted after its first.
import { existsSync, readFileSync, truncateSync } from "node:fs";
import { expect, vi } from "vitest";
import { jsonl, LACKS_SIGNALS, test } from "./run.ts";

const JOB = ["tokenize", "a.jsonl", "--out", "out", "--shard-tokens", "100000", "--threads", "1"];

async function underWay(work, flags = []) {
  const words = "Some words to tokenize, again and again. ".repeat(50);
  work.write("a.jsonl", jsonl(Array.from({ length: 40_000 }, (_, number) => `${number} ${words}`)));
  const job = work.start(...JOB, ...flags);
  await vi.waitUntil(() => existsSync(work.path("out/data_train_000000.bin")), { timeout: 60_000, interval: 2 });
  return job;
}

async function errorsIn(work) {
  const { findings } = await work.json("validate", "out");
  return findings.filter((finding) => finding.severity === "error").map((finding) => finding.code);
}

test.skipIf(LACKS_SIGNALS)(
  "Ctrl-C leaves only whole shards, in a folder that validates as unfinished",
  async ({ work }) => {
    const { child, ended } = await underWay(work);
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ code: 2, stderr: expect.stringMatching(/error\[cancelled\].*--resume/s) });
    expect(work.names("out").filter((name) => !/^\.|\.bin$/.test(name))).toEqual(["shardscope.unfinished"]);
    expect(await errorsIn(work)).toEqual(["unfinished"]);
  },
);

test("so does a kill, and the next job clears up after it", async ({ work }) => {
  const { child, ended } = await underWay(work);
  child.kill("SIGKILL");
  await ended;
  expect(await errorsIn(work)).toEqual(["unfinished"]);
  work.write("a.jsonl", jsonl(["Hello"]));
  await work.json(...JOB, "--overwrite");
  expect(work.names("out")).toEqual(["data_train_000000.bin", "shardscope.json"]);
});

test("a file truncated while mapped ends the command with a message, not a signal", async ({ work }) => {
  const { ended } = await underWay(work);
  truncateSync(work.path("a.jsonl"), 100);
  expect(await ended).toMatchObject({ code: 2, stderr: expect.stringMatching(/error\[file-changed\] .*a\.jsonl: /) });
  expect(existsSync(work.path("out/shardscope.json"))).toBe(false);
});

test.for([[[]], [["--shuffle", "3"]]])(
  "a killed job resumes to the bytes of an unbroken one %j",
  async ([flags], { work }) => {
    const { child, ended } = await underWay(work, flags);
    child.kill("SIGKILL");
    await ended;
    expect(await work.run(...JOB, ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining("--resume") });
    const resumed = await work.json(...JOB, ...flags, "--resume", "--threads", "3");
    const unbroken = await work.json(...JOB, ...flags, "--out", "unbroken");
    expect([resumed.documents, resumed.shards]).toEqual([40_000, unbroken.shards]);
    expect(work.names("out")).toEqual(work.names("unbroken"));
    for (const name of [...work.names("out"), "shardscope.sources"]) {
      expect(readFileSync(work.path(`out/${name}`)).equals(readFileSync(work.path(`unbroken/${name}`))), name).toBe(
        true,
      );
    }
    expect((await work.json(...JOB, ...flags, "--resume")).shards).toEqual(unbroken.shards);
  },
);

test.skipIf(LACKS_SIGNALS)("two jobs cannot write one folder", async ({ work }) => {
  const { child, ended } = await underWay(work);
  child.kill("SIGSTOP");
  const second = await work.run(...JOB, "--overwrite");
  child.kill("SIGKILL");
  await ended;
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("output-busy") });
});

test.skipIf(LACKS_SIGNALS).for(["SIGINT", "SIGKILL"])(
  "a cleaning resumes after %s to the bytes of an unbroken one",
  async (signal, { work }) => {
    const texts = Array.from({ length: 4000 }, (_, number) => `Document ${number % 7 === 0 ? 7 : number} of many.`);
    work.write("a.jsonl", jsonl(texts));
    await work.json("tokenize", "a.jsonl", "--out", "set", "--shard-tokens", "100");
    const job = ["clean", "set", "--drop", "duplicate", "--out"];
    const { child, ended } = work.start(...job, "out", "--threads", "1");
    await vi.waitUntil(() => existsSync(work.path("out/data_train_000000.bin")), { timeout: 60_000, interval: 1 });
    child.kill(signal);
    await ended;
    expect(await errorsIn(work)).toEqual(["unfinished"]);
    expect(await work.run(...job, "out", "--resume", "--drop-documents", "50")).toMatchObject({ code: 2 });
    await work.json(...job, "out", "--resume", "--threads", "3");
    await work.json(...job, "unbroken");
    expect(work.names("out")).toEqual(work.names("unbroken"));
    for (const name of [...work.names("out"), "shardscope.sources"]) {
      expect(readFileSync(work.path(`out/${name}`)).equals(readFileSync(work.path(`unbroken/${name}`))), name).toBe(
        true,
      );
    }
  },
);
