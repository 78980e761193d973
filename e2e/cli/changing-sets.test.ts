// Splits that stay, appending, pipes, retokenizing, and what two versions of a set share.
import { copyFileSync, readFileSync, renameSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { joined, POLISH, seeded } from "./prose.ts";
import { jsonl, LACKS_SIGNALS, shard, test } from "./run.ts";
import { DOCUMENTS, TEXTS } from "./sets.ts";

const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
const checksums = ({ shards }) => shards.map(({ file, crc32 }) => [file, crc32]);

async function validation(work, set) {
  const shards = work.names(set).filter((name) => name.includes("_val_") && name.endsWith(".bin"));
  return (await work.documents(...shards.map((name) => `${set}/${name}`))).map(({ text }) => text).sort();
}

test("a share is the same documents under any seed, order, tokenizer, added data and number of tasks", async ({
  work,
}) => {
  work.write("a.jsonl", jsonl(TEXTS.slice(0, 600)));
  work.write("b.jsonl", jsonl(TEXTS.toReversed()));
  const share = ["--val-share", "5%"];
  await work.json("tokenize", "a.jsonl", "--out", "first", ...share);
  await work.json("tokenize", "b.jsonl", "--out", "other", ...share, "--shuffle", "3", "--tokenizer", POLISH);
  for (const task of [0, 1, 2])
    await work.json("tokenize", "a.jsonl", "--out", "merged", ...share, "--task", `${task}/3`);
  await work.json("merge", "merged");
  const chosen = await validation(work, "first");
  expect(chosen.length / 600).toBeCloseTo(0.05, 1);
  expect(await validation(work, "merged")).toEqual(chosen);
  expect((await validation(work, "other")).filter((text) => TEXTS.indexOf(text) < 600)).toEqual(chosen);
  expect((await work.documents("merged")).every(({ text, source }) => TEXTS[source.line - 1] === text)).toBe(true);
  expect(await work.run("tokenize", "a.jsonl", "--out", "x", ...share, "--val-every", "5")).toMatchObject(
    refusal("--val-every"),
  );
});

test("a named input is the validation split, inside the corpus or beside it", async ({ work }) => {
  work.write("corpus/train.jsonl", jsonl(TEXTS.slice(0, 300)));
  work.write("corpus/validation.jsonl", jsonl(TEXTS.slice(300, 310)));
  expect((await work.run("tokenize", "corpus", "--out", "x", "--dry-run")).stderr).toContain("--val-input");
  for (const input of ["corpus", "corpus/train.jsonl"]) {
    const job = [
      "tokenize",
      input,
      "--val-input",
      "./corpus/validation.jsonl",
      "--out",
      "set",
      "--overwrite",
      "--shuffle",
      "1",
    ];
    expect(await work.json(...job)).toMatchObject({ documents: 310, notes: [] });
    expect(await validation(work, "set")).toEqual(TEXTS.slice(300, 310).sort());
  }
});

test("an append takes the set's options, and refuses others and inputs that the set holds", async ({ work }) => {
  work.write("a.jsonl", jsonl(TEXTS.slice(0, 300)));
  work.write("b.csv", `body\n${TEXTS.slice(300, 400).join("\n")}\n`);
  const own = ["--tokenizer", POLISH, "--format", "megatron", "--name", "web", "--val-share", "0.1"];
  await work.json("tokenize", "a.jsonl", "--out", "set", ...own);
  renameSync(work.path("set"), work.path("moved"));
  const append = (...args) => work.run("tokenize", ...args, "--out", "moved", "--append");
  for (const flags of [
    ["--tokenizer", "gpt2"],
    ["--format", "llmc"],
    ["--val-share", "0.2"],
    ["--shuffle", "1"],
  ])
    expect(await append("b.csv", ...flags)).toMatchObject(refusal("keeps the set's own options"));
  expect((await append("b.csv", "--text-field", "body")).stdout).toContain(
    "from 100 documents of 1 input, in 2 new shards",
  );
  expect(await work.json("validate", "moved")).toMatchObject({ exit: 0, verdict: "ok" });
  expect(
    (await work.documents("moved", "--source", "b.csv")).map(({ text, source }) => TEXTS.indexOf(text) - source.line),
  ).toEqual(Array(100).fill(298));

  copyFileSync(work.path("a.jsonl"), work.path("copy.jsonl"));
  renameSync(work.path("b.csv"), work.path("c.csv"));
  const manifest = readFileSync(work.path("moved/shardscope.json"), "utf8");
  for (const input of ["a.jsonl", "copy.jsonl", "c.csv"])
    expect(await append(input), input).toMatchObject(refusal("already holds"));
  work.write("bad.jsonl", `${jsonl(TEXTS.slice(400, 410))}{broken\n`);
  expect(await append("bad.jsonl")).toMatchObject(refusal("line 11"));
  expect(readFileSync(work.path("moved/shardscope.json"), "utf8")).toBe(manifest);
  expect(await work.run("tokenize", "a.jsonl", "--out", "none", "--append")).toMatchObject(refusal("holds no set"));
  expect(work.names(".")).not.toContain("none");
});

test("a pipe gives the shards that its file does, and cannot be resumed", async ({ work }) => {
  const text = jsonl([...TEXTS, ...TEXTS, ...TEXTS]);
  work.write("a.jsonl", text);
  const expected = checksums(await work.json("tokenize", "a.jsonl", "--out", "file"));
  for (const input of [text, gzipSync(text), Buffer.from(`\ufeff${text}`, "utf16le")]) {
    const { stdout, stderr } = await work.pipe(input, "tokenize", "-", "--out", "piped", "--overwrite", "--json");
    expect(stderr).toContain("cannot be resumed");
    expect([checksums(JSON.parse(stdout)), JSON.parse(stdout).inputBytes]).toEqual([
      expected,
      Buffer.byteLength(input),
    ]);
  }
  expect(await work.json("source", "piped", "--document", "0")).toMatchObject({ file: "standard input", line: 1 });
  const exported = (await work.run("documents", "file", "--range", "20-29", "--out", "-")).stdout;
  expect((await work.pipe(exported, "tokenize", "-", "--out", "piped", "--append")).stdout).toContain(
    "from 10 documents",
  );
  const table = `id,text\n${TEXTS.slice(0, 9)
    .map((text, id) => `${id},${text}`)
    .join("\n")}`;
  expect((await work.pipe(table, "tokenize", "-", "--out", "table")).stdout).toContain("from 9 documents");
  expect((await work.pipe(table.replace("text", "body"), "tokenize", "-", "--out", "plain")).stderr).toContain(
    "--input-format csv",
  );
  const refused = [
    [text, ["--resume"], "cannot be resumed"],
    [text, ["--dry-run"], "cannot be estimated"],
    [text, ["--task", "0/2"], "tasks"],
    ["", [], "nothing came"],
    ["PAR1\0\0\0\0", [], "Save it to a file"],
    [text.slice(0, -20), [], "line 3000"],
  ];
  for (const [input, flags, cause] of refused)
    expect(await work.pipe(input, "tokenize", "-", "--out", "x", ...flags), cause).toMatchObject(refusal(cause));
});

test.skipIf(LACKS_SIGNALS)("a job that waits for its pipe can be cancelled", async ({ work }) => {
  const { child, ended } = work.start("tokenize", "-", "--out", "set");
  child.stdin.write(jsonl(TEXTS));
  await expect.poll(() => work.names("."), { timeout: 20_000 }).toContain("set");
  child.kill("SIGINT");
  expect(await ended).toMatchObject(refusal("cannot be resumed. Start again"));
});

test("retokenizing there and back keeps documents, splits and sources", async ({ work }) => {
  work.write("a.jsonl", jsonl([...TEXTS.slice(0, 200), "Zażółć 東京 🙂\r\n\t<|endoftext|> "]));
  const flags = ["--val-every", "7", "--shard-tokens", "9000", "--format", "megatron"];
  const first = await work.json("tokenize", "a.jsonl", "--out", "set", ...flags);
  const direct = await work.json("tokenize", "a.jsonl", "--out", "direct", ...flags, "--tokenizer", POLISH);
  const there = await work.json("convert", "set", "--retokenize", POLISH, "--out", "polish");
  expect([checksums(there), there.undecodable]).toEqual([checksums(direct), 0]);
  expect(await work.documents("polish")).toEqual(await work.documents("set"));
  expect(checksums(await work.json("convert", "polish", "--retokenize", "gpt2", "--out", "back"))).toEqual(
    checksums(first),
  );
  expect((await work.json("compare", "set", "polish", "--documents")).documents).toMatchObject({
    both: 201,
    onlyA: 0,
    byText: true,
  });
});

test("retokenizing counts what does not decode, and refuses a tokenizer that is unknown or does not fit", async ({
  work,
}) => {
  const [halfCharacter, unknownId] = [[158], [60_000]];
  work.write("hurt/a_train_000000.bin", shard(joined([...DOCUMENTS.slice(0, 99), halfCharacter, unknownId])));
  const report = await work.json("convert", "hurt", "--tokenizer", "gpt2", "--retokenize", POLISH, "--out", "mended");
  expect(report).toMatchObject({
    documents: 101,
    undecodable: 2,
    notes: [expect.stringContaining("the first being document 99")],
  });
  const below = seeded(1);
  work.write("noise/a_train_000000.bin", shard(Array.from({ length: 20_000 }, () => below(40_000))));
  const retokenize = (...args) => work.run("convert", ...args, "--retokenize", POLISH, "--out", "x");
  expect(await retokenize("noise")).toMatchObject(refusal("tokenizer is unknown"));
  expect(await retokenize("noise", "--tokenizer", "gpt2")).toMatchObject(refusal("does not fit"));
  expect(await retokenize("mended", "--tokenizer", "gpt2")).toMatchObject(refusal("cannot be read or labelled"));
  expect(await work.run("convert", "hurt", "--out", "x")).toMatchObject(refusal("--format"));
});

test("two versions of a set add up to what they share and what only one has", async ({ work }) => {
  work.write("a.jsonl", jsonl([...TEXTS.slice(0, 100), TEXTS[51], TEXTS[51]]));
  work.write("b.jsonl", jsonl(TEXTS.slice(30, 140)));
  await work.json("tokenize", "a.jsonl", "--out", "a", "--val-every", "50");
  await work.json("tokenize", "b.jsonl", "--out", "b", "--val-every", "0", "--format", "megatron");
  const { documents, distance } = await work.json("compare", "a", "b", "--documents", "--top", "100");
  expect(documents).toMatchObject({ onlyA: 32, onlyB: 40, both: 70, moved: 1 });
  expect(distance).toBeGreaterThan(0);
  expect(documents.lists.onlyA.filter(({ other }) => other !== null).map(({ other }) => other)).toEqual([21, 21]);
  expect(documents.lists.onlyB.map(({ document }) => document)).toEqual(
    Array.from({ length: 40 }, (_, index) => 70 + index),
  );
  expect((await work.run("compare", "a", "b", "--documents")).stdout).toMatch(/Only in B +40\n/);
  expect((await work.json("compare", "a", "--documents")).documents).toMatchObject({ onlyB: 2, both: 1 });
});
