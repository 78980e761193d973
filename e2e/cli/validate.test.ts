import { rmSync, symlinkSync } from "node:fs";
import { expect } from "vitest";
import { HELLO_WORLD, jsonl, SEPARATOR, shard, test } from "./run.ts";

const GPT2 = ["--tokenizer", "gpt2"];
const IDS = [SEPARATOR, ...HELLO_WORLD, 13];
const faults = ({ findings }) => findings.filter((finding) => finding.severity !== "note");

test.for([
  ["an empty file", "", "not-a-shard", /empty/],
  ["an LFS pointer", "version https://git-lfs.github.com/spec/v1\n", "not-a-shard", /LFS/],
  ["an error page", "<!DOCTYPE html><html>429</html>", "not-a-shard", /HTML/],
  ["text", "Just some words.", "not-a-shard", /text/],
  ["a wrong magic", shard(IDS, { magic: 12345 }), "bad-header", /12345.*20240520/],
  ["a wrong version", shard(IDS, { version: 9 }), "bad-header", /version is 9/],
  ["a negative count", shard(IDS, { count: -4 }), "bad-header", /-4/],
  ["a cut header", shard(IDS).subarray(0, 100), "truncated", /100 bytes/],
  ["a cut payload", shard(IDS, { count: 3000 }), "truncated", /promises 3,000 tokens, the file holds 4/],
  ["an overlong payload", shard(IDS, { count: 3 }), "trailing-bytes", /2 more bytes/],
  ["an unknown id", shard([...IDS, 50257]), "id-out-of-range", /50257/],
  ["another width", shard(IDS, { magic: 20240801, version: 7, Type: Uint32Array }), "mixed-formats", /32-bit/],
])("%s is one error, and its neighbours are still checked", async ([, content, code, message], { work }) => {
  work.write("set/x_train_000000.bin", shard([...IDS, 198]));
  work.write("set/x_train_000001.bin", content);
  work.write("set/x_train_000002.bin", shard([...IDS, 628]));
  const report = await work.json("validate", "set", ...GPT2);
  expect(faults(report)).toMatchObject([
    {
      code,
      severity: "error",
      file: "x_train_000001.bin",
      message: expect.stringMatching(message),
      hint: expect.stringMatching(/\w+/),
    },
  ]);
  expect([report.exit, ...report.shards.map((shard) => shard.verdict)]).toEqual([1, "ok", "error", "ok"]);
  expect(report.checks.filter((check) => check.status === "failed")).toMatchObject([{ code }]);
});

test("a guessed tokenizer raises only a warning, which --strict makes count", async ({ work }) => {
  const text = Array.from({ length: 300 }, (_, number) => `Line ${number} of the text.`).join("\n");
  work.write("a.txt", text);
  await work.json("tokenize", "a.txt", "--out", "out");
  const ids = work.ids("out/data_train_000000.bin");
  work.write("a.bin", shard([...ids, 50300]));
  const report = await work.json("validate", "a.bin");
  expect(faults(report)).toMatchObject([{ code: "id-out-of-range", severity: "warning", tokenOffset: ids.length }]);
  expect([report.exit, (await work.run("validate", "a.bin", "--strict")).code]).toEqual([0, 1]);
});

test("a gap in the numbering is found, but not one made by choosing files", async ({ work }) => {
  for (const number of [1, 2, 3, 6]) work.write(`set/x_train_00000${number}.bin`, shard([...IDS, number]));
  expect(faults(await work.json("validate", "set", ...GPT2))).toMatchObject([
    { code: "missing-shard", file: "x_train_000004.bin" },
  ]);
  expect((await work.json("validate", "set/x_train_000001.bin", "set/x_train_000003.bin", ...GPT2)).exit).toBe(0);
});

test("a number in a word is not taken for the shard's own", async ({ work }) => {
  work.write("one/stories_train_gpt2.bin", shard(IDS));
  expect(faults(await work.json("validate", "one", ...GPT2))).toEqual([]);
  for (const number of [1, 2, 3]) work.write(`set/x_train_00000${number}_document_v2.bin`, shard([...IDS, number]));
  expect(faults(await work.json("validate", "set", ...GPT2))).toEqual([]);
  for (const number of [2, 3]) work.write(`run/train${number}.bin`, shard([...IDS, number]));
  expect(faults(await work.json("validate", "run", ...GPT2))).toMatchObject([{ file: "train1.bin" }]);
});

test("the manifest reveals a changed id, a lost shard and a stray one", async ({ work }) => {
  work.write("a.jsonl", jsonl(["one", "two", "three", "four"]));
  await work.json("tokenize", "a.jsonl", "--out", "out", "--shard-tokens", "1");
  expect(await work.json("validate", "out")).toMatchObject({ exit: 0, findings: [] });
  work.write("out/data_train_000000.bin", shard([SEPARATOR, 995]));
  rmSync(work.path("out/data_train_000002.bin"));
  work.write("out/old_train_000000.bin", shard(IDS));
  expect(faults(await work.json("validate", "out")).map(({ code, file }) => [code, file])).toEqual([
    ["missing-shard", "data_train_000002.bin"],
    ["checksum-mismatch", "data_train_000000.bin"],
    ["checksum-mismatch", "old_train_000000.bin"],
  ]);
  expect((await work.json("validate", "out/data_train_000001.bin")).exit).toBe(0);
});

test("a manifest from a later version is a warning, and the shards still open", async ({ work }) => {
  work.write("set/a.bin", shard(IDS));
  work.write("set/shardscope.json", '{"formatVersion": 99}');
  const report = await work.json("validate", "set", ...GPT2);
  expect(faults(report)).toMatchObject([{ code: "bad-manifest", message: expect.stringContaining("newer") }]);
  expect(report.shards).toMatchObject([{ tokens: 4 }]);
});

test("a file that cannot be opened is a finding in a folder, and stops the command by itself", async ({ work }) => {
  work.write("set/a.bin", shard(IDS));
  symlinkSync("nowhere", work.path("set/b.bin"));
  expect(faults(await work.json("validate", "set", ...GPT2))).toMatchObject([{ code: "unreadable", file: "b.bin" }]);
  expect(await work.run("validate", "set/b.bin")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not-found"),
  });
});

test("a folder with no shards is refused", async ({ work }) => {
  work.write("corpus/a.txt", "text");
  expect(await work.run("validate", "corpus")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("shardscope tokenize"),
  });
});
