import { closeSync, openSync, readFileSync, truncateSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { HELLO_WORLD, jsonl, root, SEPARATOR, shard, test } from "./run.ts";

const GPT2 = ["--tokenizer", "gpt2"];

test("stats counts, and show reads validation first and then train", async ({ work }) => {
  work.write("set/x_train_000001.bin", shard([SEPARATOR, ...HELLO_WORLD, 995]));
  work.write("set/x_val_000000.bin", shard([SEPARATOR, 15496, 995, 995]));
  expect(await work.json("stats", "set", "--top", "2", ...GPT2)).toMatchObject({
    exit: 0,
    format: "llmc",
    dtype: "uint16",
    tokens: 8,
    documents: 2,
    distinctTokens: 3,
    entropyBits: 1.5,
    topTokens: [
      { id: 995, count: 4, text: " world" },
      { id: 15496, count: 2, text: "Hello" },
    ],
  });
  const across = await work.json("show", "set", "--at", "3", "--count", "3", ...GPT2);
  expect(across).toMatchObject({ values: [995, SEPARATOR, 15496], text: " world<|endoftext|>Hello" });
  const document = await work.json("show", "set", "--document", "1", ...GPT2);
  expect(document).toMatchObject({ at: 4, text: "<|endoftext|>Hello world world" });
  for (const past of [
    ["--at", "8"],
    ["--document", "2"],
  ]) {
    expect(await work.run("show", "set", ...past, ...GPT2)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("out-of-range"),
    });
  }
});

test("with no tokenizer named, one that fits is guessed and one that does not is not", async ({ work }) => {
  work.write("fits.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  expect((await work.json("show", "fits.bin")).text).toBe("<|endoftext|>Hello world");
  work.write("letters.bin", shard([83, 71, 68, 64, 83]));
  expect(await work.json("show", "letters.bin")).toMatchObject({ values: [83, 71, 68, 64, 83], text: null });
});

test("a damaged shard shows what is left, and the exit code says so", async ({ work }) => {
  work.write("cut.bin", shard([...HELLO_WORLD, 60_000], { count: 10 }));
  const { code, stdout, stderr } = await work.run("show", "cut.bin", ...GPT2);
  expect([code, stdout]).toEqual([1, "Hello world⟨id 60000⟩\n"]);
  expect(stderr).toContain("error[truncated]");
});

test("a shard over 4 GiB is read to its last token", async ({ work }) => {
  const count = 2 ** 30 + 1000;
  work.write("big.bin", shard([], { magic: 20240801, version: 7, count }));
  truncateSync(work.path("big.bin"), 1024 + 4 * count);
  const file = openSync(work.path("big.bin"), "r+");
  writeSync(file, Uint32Array.from(HELLO_WORLD), 0, 8, 1024 + 4 * (count - 2));
  closeSync(file);
  const end = await work.json("show", "big.bin", "--at", String(count - 3), ...GPT2);
  expect(end).toMatchObject({ exit: 0, values: [0, ...HELLO_WORLD], text: "!Hello world" });
});

test("text and file names cannot steer the terminal", async ({ work }) => {
  const text = "a\x1b[2Jb\u202ec\x9b";
  work.write("a.jsonl", jsonl([text]));
  await work.json("tokenize", "a.jsonl", "--out", "out");
  work.write("out/\x1b[31m.bin", "");
  for (const args of [["show"], ["show", "--json"], ["stats"], ["validate"], ["pages"]]) {
    const { stdout, stderr } = await work.run(...args, "out");
    expect([..."\x1b\u202e\x9b"].filter((character) => (stdout + stderr).includes(character))).toEqual([]);
  }
  expect((await work.json("show", "out", "--at", "1")).text).toBe(text);
});

test("a closed pipe is no error", async ({ work }) => {
  work.write("a.bin", shard(Array(300_000).fill(995)));
  const { child, ended } = work.start("show", "a.bin", "--count", "300000", ...GPT2);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

test.runIf(process.platform === "linux")("pages measures the page cache", async ({ work }) => {
  work.write("a.bin", shard([], { count: 2 ** 25 }));
  truncateSync(work.path("a.bin"), 1024 + 2 ** 26);
  const [cold] = (await work.json("pages", "a.bin", ...GPT2)).files;
  expect(cold.pages).toBe(Math.ceil((1024 + 2 ** 26) / cold.pageSize));
  expect(cold.residentPages).toBeLessThan(cold.pages / 10);
  work.write("a.bin", readFileSync(work.path("a.bin")));
  expect((await work.json("pages", "a.bin", ...GPT2)).files[0].residentPages).toBe(cold.pages);
});

test("a folder written in format version 1 opens whole", async ({ work }) => {
  const folder = join(root, "e2e/fixtures/manifest-v1");
  const { exit, checks } = await work.json("validate", folder);
  expect([exit, checks.find((check) => check.code === "checksum-mismatch").status]).toEqual([0, "passed"]);
  expect((await work.json("show", folder)).text).toBe("<|endoftext|>A first document.<|endoftext|>Drugi: żółw.");
});

test("a version 1 manifest with a paired token, a field taken and lost text opens whole", async ({ work }) => {
  const folder = join(root, "e2e/fixtures/manifest-v1-paired");
  expect((await work.json("validate", folder)).exit).toBe(0);
  expect((await work.json("show", folder, "--document", "1")).text).toBe("<s>and here is the other one of them.</s>");
  const copy = await work.json("convert", folder, "--format", "megatron", "--out", "copy");
  expect(copy.tokens).toBe(74);
  expect((await work.json("show", "copy", "--document", "0")).text).toBe("<s>the first of  documents in this set.</s>");
});

test("every command has help with an example, and a mistyped one is not taken for a path", async ({ work }) => {
  const commands = [...(await work.run("--help")).stdout.matchAll(/^ {2}(\w+) \[options\]/gm)].map((match) => match[1]);
  expect(commands).toEqual(expect.arrayContaining(["tokenize", "validate", "stats", "show", "pages"]));
  for (const command of commands) {
    expect(await work.run(command, "--help")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`  shardscope ${command} `),
    });
  }
  expect(await work.run("valdiate", ".")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("neither a command nor a file"),
  });
});

test.runIf(process.platform === "linux")("with no display, the command line is offered", async ({ work }) => {
  expect(await work.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/no display.*tokenize corpus/s) });
});
