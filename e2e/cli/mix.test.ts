import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { joined, POLISH, prose } from "./prose.ts";
import { jsonl, root, shard, test } from "./run.ts";
import { DOCUMENTS, TEXTS, WIDE } from "./sets.ts";

const CORPORA = { web: TEXTS, code: prose(400, 2), books: prose(60, 3) };
const RECIPE = ["mix", "web", "code", "books", "--weights", "60,25,15"];
const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

function writeSets(work, ...flags) {
  const write = ([name, texts]) => {
    work.write(`${name}.jsonl`, jsonl(texts));
    return work.json("tokenize", `${name}.jsonl`, "--out", name, "--val-every", "20", ...flags);
  };
  return Promise.all(Object.entries(CORPORA).map(write));
}

test("a mix has its shares, and its repeats are no duplicates", async ({ work }) => {
  await writeSets(work);
  const { stdout, stderr } = await work.run(...RECIPE, "--tokens", "200k", "--out", "mix", "--dry-run");
  expect(stderr).toMatch(/warning: books is read 4\.\d\d times/);
  expect(stdout).toContain("Nothing was written");
  const report = await work.json(...RECIPE, "--tokens", "200k", "--out", "mix");
  const train = report.sources.reduce((sum, { tokens }) => sum + tokens, 0);
  expect(report.sources.map(({ tokens }) => (100 * tokens) / train)).toEqual(
    [60, 25, 15].map((it) => expect.closeTo(it, 0)),
  );
  expect(report.shards.map(({ split, documents }) => [split, documents]).slice(0, 3)).toEqual(
    [50, 20, 3].map((it) => ["val", it]),
  );
  expect(await work.json("validate", "mix")).toMatchObject({ exit: 0, verdict: "ok" });
  expect((await work.json("documents", "mix")).flagged).toMatchObject({ duplicate: 0, "near-duplicate": 0, leak: 0 });

  const books = await work.documents("mix", "--source", "books");
  expect(books.length).toBe(report.sources[2].documents + 3);
  expect(
    books.every(
      ({ text, source }) => source.file === work.path("books.jsonl") && CORPORA.books[source.line - 1] === text,
    ),
  ).toBe(true);
  expect(await work.documents("mix", "--source", "books.jsonl")).toEqual(books);
  expect(await work.run("documents", "mix", "--source", "news")).toMatchObject(refusal('"web", "code"'));

  await work.json("clean", "mix", "--out", "clean", "--drop-documents", "80");
  await work.json("mix", "clean", "--out", "shuffled", "--format", "megatron");
  await work.json("convert", "mix", "--retokenize", POLISH, "--out", "polish");
  for (const set of ["clean", "shuffled", "polish"])
    expect((await work.json("documents", set)).flagged.duplicate, set).toBe(0);
  expect((await work.json("documents", "polish", "--source", "books")).count).toBe(books.length);
});

test("copies that a source has of its own are still duplicates, and a leak is one in every epoch", async ({ work }) => {
  work.write("a.jsonl", jsonl([...TEXTS.slice(0, 200), ...TEXTS.slice(0, 60)]));
  const { tokens } = await work.json("tokenize", "a.jsonl", "--out", "a", "--val-every", "1000");
  await work.json("mix", "a", "--tokens", `${Math.round(2.9 * tokens)}`, "--out", "mix");
  const { flagged } = await work.json("documents", "mix");
  expect([flagged.duplicate, flagged.leak >= 2]).toEqual([59, true]);
  expect((await work.json("validate", "mix")).findings.map(({ code }) => code)).toContain("duplicate-documents");
});

test("others' shards, cut inside documents, wide or compressed, give whole documents that lead back to them", async ({
  work,
}) => {
  const ids = joined(DOCUMENTS.slice(0, 50));
  work.write("cut/a_train_000000.bin", shard(ids.slice(0, 999)));
  work.write("cut/a_train_000001.bin", shard(ids.slice(999)));
  work.write("wide/a_train_000000.bin", shard(joined(DOCUMENTS.slice(50, 100)), WIDE));
  work.write("plain/a_train_000000.bin", shard(joined(DOCUMENTS.slice(100, 150))));
  await work.json("convert", "plain", "--format", "stream", "--compress", "--out", "packed");
  await work.json("mix", "cut", "wide", "packed", "--tokenizer", "gpt2", "--out", "mix");
  const first = { [work.path("cut")]: 0, [work.path("wide")]: 50, [work.path("packed")]: 100 };
  const mixed = await work.documents("mix");
  expect(mixed.map(({ text }) => text).sort()).toEqual(TEXTS.slice(0, 150).sort());
  expect(
    mixed.every(({ text, source }) => source.unit === "document" && TEXTS[first[source.file] + source.line] === text),
  ).toBe(true);
  expect(work.names("mix")).toEqual(["data_train_000000.bin", "shardscope.json"]);
});

test("what would make a wrong mix is refused, and nothing is written", async ({ work }) => {
  await writeSets(work);
  await work.json("tokenize", "books.jsonl", "--out", "polish", "--tokenizer", POLISH);
  work.write("huge/a_train_000000.bin", shard([...joined(DOCUMENTS.slice(0, 99)), 70_000, 13], WIDE));
  const damaged = readFileSync(work.path("code/data_train_000000.bin"));
  damaged[5000] ^= 1;
  writeFileSync(work.path("code/data_train_000000.bin"), damaged);
  const cases = [
    [["web", "polish"], "--retokenize"],
    [["web", "polish", "--tokenizer", "gpt2"], "cannot be read or labelled as gpt2"],
    [["web", "books", "--weights", "1,2,3"], "2 sets and 3 weights"],
    [["web", "books", "--weights", "1,0"], "above 0"],
    [["web", "web/data_train_000000.bin"], "the same shards"],
    [["books", "--tokens", "10T"], "the limit is 1000"],
    [["web/data_val_000000.bin"], "no train tokens"],
    [["huge", "--tokenizer", "gpt2"], "is 70000, which does not fit uint16"],
  ];
  for (const [args, cause] of cases)
    expect(await work.run("mix", ...args, "--out", "mix"), cause).toMatchObject(refusal(cause));
  expect(await work.run("mix", "web", "code", "--out", "mix")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("CRC-32"),
  });
  expect(await work.run("mix", "web", "books", "--out", "books", "--overwrite")).toMatchObject(
    refusal("inputs are never changed"),
  );
  expect(work.names(".")).not.toContain("mix");
});

test("Megatron and nanotron get the lines that blend the sources", async ({ work }) => {
  await writeSets(work, "--format", "megatron");
  const prefix = (set, split) => work.path(`${set}/data_${split}_000000_text_document`);
  const { sources, mix } = (await work.json("mix", "web", "code", "--weights", "3,1", "--out", "mix")).trainerLines;
  expect(sources.line).toBe(
    `--train-data-path 0.75 ${prefix("web", "train")} 0.25 ${prefix("code", "train")} --valid-data-path 0.75 ${prefix("web", "val")} 0.25 ${prefix("code", "val")}`,
  );
  expect(mix.line).toContain(`--train-data-path 1 ${prefix("mix", "train")} --valid`);
  await writeSets(work, "--format", "datatrove", "--overwrite");
  expect((await work.run("mix", "web", "code", "--weights", "3,1", "--out", "other", "--dry-run")).stdout).toContain(
    `dataset: {dataset_folder: ["${work.path("web")}", "${work.path("code")}"], dataset_weights: [0.75, 0.25]}`,
  );
});

test("a stored mix opens with its record, and its recipe gives the same shards", async ({ work }) => {
  const set = join(root, "e2e", "fixtures", "manifest-v1-mixed");
  const { flagged, total } = await work.json("documents", set);
  expect([total, flagged.duplicate]).toEqual([9, 0]);
  expect(new Set((await work.documents(set, "--source", "sea")).map(({ text }) => text))).toEqual(
    new Set(["The tide is out.", "The sea is calm."]),
  );
  work.write(
    "lamp.jsonl",
    jsonl(["The lamp is lit.", "The wick is trimmed.", "The lens is clean.", "The oil is low."]),
  );
  work.write("sea.jsonl", jsonl(["The tide is out.", "The sea is calm."]));
  for (const name of ["lamp", "sea"]) await work.json("tokenize", `${name}.jsonl`, "--out", name, "--val-every", "0");
  const { shards } = await work.json(
    "mix",
    "lamp",
    "sea",
    "--weights",
    "1,1",
    "--tokens",
    "50",
    "--seed",
    "7",
    "--out",
    "mix",
  );
  expect(shards).toEqual(JSON.parse(readFileSync(join(set, "shardscope.json"), "utf8")).shards);
});
