import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { test as base, jsonl } from "./run.ts";

const texts = Array.from({ length: 30_000 }, (_, n) => `Document ${n} says ${"word ".repeat(n % 23)}and ends.`);

const test = base.skipIf(process.platform !== "linux");

/** The environment in which the test's folder has the fault that `variable` names. */
function withFault(work, variable, folder = "") {
  execFileSync("cc", ["-shared", "-fPIC", "-o", work.path("faults.so"), join(import.meta.dirname, "file-systems.c")]);
  return { LD_PRELOAD: work.path("faults.so"), [variable]: `${work.folder}/${folder}` };
}

test("a file system that refuses maps gives the same results", async ({ work }) => {
  work.write("in/a.jsonl", jsonl(texts));
  work.write("in/b.txt", texts.join("<|endoftext|>"));
  const files = (out) =>
    readdirSync(work.path(out)).map((name) => [name, readFileSync(work.path(`${out}/${name}`), "hex")]);
  const results = async (out) => {
    const job = ["tokenize", "in", "--format", "megatron", "--shuffle", "1", "--shard-tokens", "300000"];
    await work.json(...job, "--out", `${out}/one`);
    for (const task of ["0/3", "1/3", "2/3"]) await work.json(...job, "--task", task, "--out", `${out}/tasks`);
    await work.json("merge", `${out}/tasks`);
    await work.json("convert", `${out}/one`, "--format", "npy", "--out", `${out}/npy`);
    const { verdict, checks } = await work.json("validate", `${out}/one`);
    const printed = [
      ["source", `${out}/one`, "--document", "7"],
      ["encode", "in/b.txt"],
    ].map((args) => work.run(...args));
    const answers = (await Promise.all(printed)).map(({ code, stdout }) => [code, stdout]);
    return { verdict, checks, answers, files: ["one", "tasks", "npy"].map((name) => files(`${out}/${name}`)) };
  };

  const mapped = await results("mapped");
  expect(mapped.answers.map(([code]) => code)).toEqual([0, 0]);
  work.env = withFault(work, "REFUSE_MAPS");
  expect(await results("unmapped")).toEqual(mapped);
  expect((await work.run("pages", "mapped/one")).stdout).toContain("refuses to map");
});

test("tokenize --no-mmap maps no input, in one job or in tasks", async ({ work }) => {
  work.write("in/a.jsonl", jsonl(texts));
  work.write("in/b.txt", texts.join("<|endoftext|>"));
  const { shards, tokens } = await work.json("tokenize", "in", "--out", "mapped");
  work.env = withFault(work, "FORBID_MAPS", "in/");
  expect((await work.run("tokenize", "in", "--out", "ends")).code).not.toBe(0);
  expect((await work.json("tokenize", "in", "--out", "read", "--no-mmap")).shards).toEqual(shards);
  for (const task of ["0/2", "1/2"]) await work.json("tokenize", "in", "--out", "tasks", "--task", task, "--no-mmap");
  expect((await work.json("merge", "tasks")).tokens).toBe(tokens);
  expect((await work.json("slurm", "in", "--out", "x", "--tasks", "2", "--no-mmap", "--print")).script).toContain(
    "--no-mmap",
  );
});

test("under mandatory locks, jobs start, refuse each other, resume, append and merge", async ({ work }) => {
  work.write("a.jsonl", jsonl(texts.map((text) => text.repeat(20))));
  work.write("b.jsonl", jsonl(["More."]));
  const job = ["tokenize", "a.jsonl", "--shard-tokens", "100000", "--threads", "1", "--out"];
  const { shards, documents } = await work.json(...job, "local");
  work.env = withFault(work, "MANDATORY_LOCKS");
  const { child, ended } = work.start(...job, "out");
  await vi.waitUntil(() => existsSync(work.path("out/data_train_000001.bin")), { timeout: 60_000, interval: 2 });
  child.kill("SIGSTOP");
  const second = await work.run(...job, "out", "--resume");
  child.kill("SIGKILL");
  await ended;
  expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining("output-busy") });
  expect((await work.run(...job, "out")).stderr).toContain("holds an unfinished job");
  expect(await work.json(...job, "out", "--resume")).toMatchObject({ resumed: true, shards });
  expect(await work.json("tokenize", "b.jsonl", "--out", "out", "--append")).toMatchObject({
    documents: documents + 1,
  });
  for (const again of [[], ["--overwrite"]])
    expect(await work.json("convert", "out", "--format", "npy", "--out", "npy", ...again)).toMatchObject({ exit: 0 });
  expect(await work.json("clean", "out", "--out", "clean")).toMatchObject({ exit: 0 });
  expect(await work.json("mix", "out", "clean", "--weights", "1,1", "--tokens", "9000", "--out", "mix")).toMatchObject({
    exit: 0,
  });
  await work.json("tokenize", "b.jsonl", "--out", "tasks", "--task", "0/1");
  expect(await work.json("merge", "tasks")).toMatchObject({ documents: 1 });
});
