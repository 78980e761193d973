import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { searchCommand } from "../../main/presentation/command.ts";
import { tokenLabel } from "../../main/presentation/wording.ts";
import { sampleTexts } from "./oracle.ts";
import { POLISH } from "./prose.ts";
import { HELLO_WORLD, jsonl, root, SEPARATOR, shard, test } from "./run.ts";

const GPT2 = ["--tokenizer", "gpt2"];
const SAMPLE = join(root, "resources/sample/sample.jsonl");

test("totals equal a count over the corpus, wherever tokens and shards were cut", async ({ work }) => {
  await work.json("tokenize", SAMPLE, "--out", "set", "--shard-tokens", "900");
  const lines = readFileSync(SAMPLE, "utf8").trim().split("\n");
  const corpus = lines.map((line) => JSON.parse(line).text).join("\0");
  for (const [text, flags] of [
    ["ighthou", ""],
    ["he l", ""],
    ["THE ", "i"],
    ["ż", ""],
  ]) {
    const expected = corpus.match(new RegExp(`(?=${text})`, `gu${flags}`))?.length;
    const found = await work.json("search", "set", text, "--limit", "2", ...(flags ? ["--ignore-case"] : []));
    expect(found, text).toMatchObject({ exit: 0, count: expected });
    expect(found.hits).toHaveLength(Math.min(2, expected));
  }
});

test("hits name their file and offset, and can be listed from a position", async ({ work }) => {
  work.write("set/x_val_000000.bin", shard([SEPARATOR, ...HELLO_WORLD, SEPARATOR, 15496]));
  work.write("set/x_train_000001.bin", shard([995, 995, SEPARATOR, ...HELLO_WORLD]));
  const hits = [
    { file: "x_val_000000.bin", tokenOffset: 1 },
    { file: "x_val_000000.bin", tokenOffset: 4 },
    { file: "x_train_000001.bin", tokenOffset: 3 },
  ];
  const search = (...args) => work.json("search", "set", ...args, ...GPT2);
  expect(await search("lo wo")).toMatchObject({ count: 3, hits });
  expect(await search("[15496, 995]", "--ids")).toMatchObject({ count: 3, hits });
  expect(await search("lo wo", "--from", "5")).toMatchObject({ count: 3, hits: hits.slice(2) });
  expect(await search("--id-range", "900-15496")).toMatchObject({ count: 7 });
  expect(await search("--kind", "special")).toMatchObject({ count: 3 });
  expect((await search("--length", "3", "--separator", "995")).count).toBe(3);
  expect(await search("--length", "4-9")).toMatchObject({ count: 1, hits: [{ tokenOffset: 3 }] });
  expect(await search("hello")).toEqual({ exit: 0, count: 0, hits: [] });
});

test("the command that the window copies runs in a shell, and its hits cannot steer the terminal", async ({ work }) => {
  const text = "-it's $HOME";
  work.write("in.jsonl", jsonl([`a\n\u001b[2J ${text.toUpperCase()} z`]));
  await work.json("tokenize", "in.jsonl", "--out", "my set");
  const source = { paths: ["my set"], tokenizer: "gpt2", separator: null };
  const command = searchCommand(source, { kind: "text", text, ignoreCase: true });
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" });
  const { stdout } = await work.run(...words.trimEnd().split("\n").slice(1));
  expect(stdout).toContain("a␊␛[2J -IT'S $HOME z\n1 hit.\n");
});

test("a search that cannot run says why", async ({ work }) => {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  for (const [args, cause] of [
    [[], "nothing to find"],
    [[""], "nothing to find"],
    [["1,x", "--ids"], "not a list of ids"],
    [["--length", "9-1"], "a rising range such as"],
    [["a", "--limit", "100001"], "at most 100,000"],
  ]) {
    expect(await work.run("search", "a.bin", ...args)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  }
});

test("composed and decomposed text find each other", async ({ work }) => {
  const words = ["café crème", "한국어", "Việt"];
  work.write("a.jsonl", jsonl(["NFC", "NFD"].flatMap((form) => words.map((word) => word.normalize(form)))));
  await work.json("tokenize", "a.jsonl", "--out", "set");
  for (const [word, ...flags] of [...words.map((word) => [word]), ["CAFÉ", "-i"]]) {
    for (const form of ["NFC", "NFD"]) {
      expect((await work.json("search", "set", word.normalize(form), ...flags)).count, `${word} ${form}`).toBe(2);
    }
  }
  expect((await work.json("search", "set", "cafe creme")).count).toBe(0);
});

test("the vocabulary's filter takes every token and id as a table shows it", async ({ work }) => {
  work.write("a.bin", shard([SEPARATOR, ...HELLO_WORLD]));
  const rowsFor = async (filter) =>
    (await work.json("vocabulary", "a.bin", `--filter=${filter}`, "--limit", "60000", ...GPT2)).rows;
  const all = await rowsFor("");
  // One token for each character that is drawn as a symbol, and for those symbols themselves.
  const odd = new Map(
    all.flatMap((row) => (row.text.match(/[ ·\t\n\0\r\x7f\u200e]/g) ?? []).map((sign) => [sign, row])),
  );
  expect(odd.size).toBe(8);
  const cases = [...odd.values()].map(({ id, text }) => [tokenLabel(text), id]);
  for (const [filter, id] of [
    ...cases,
    ["·the", 262],
    [" the", 262],
    ["Ġthe", 262],
    ["50,256", 50256],
    ["#995", 995],
  ]) {
    expect(
      (await rowsFor(filter)).map((row) => row.id),
      filter,
    ).toContain(id);
  }
});

test.for([[["--format", "llmc"]], [["--format", "megatron"]], [["--format", "raw", "--tokenizer", POLISH]]])(
  "expressions and groups equal JavaScript's over each document, in %j",
  async ([flags], { work }) => {
    const texts = sampleTexts();
    await work.json("tokenize", SAMPLE, "--out", "set", "--shard-tokens", "2000", "--val-every", "0", ...flags);
    for (const pattern of ["[a-z]+", "^[A-Z][a-z]* ", "[.!?]$", "[0-9]*", "light(house)?s?", "[^.]{200,}"]) {
      const counts = texts.map((text) => [...text.matchAll(new RegExp(pattern, "gu"))].filter(([hit]) => hit).length);
      const all = await work.json("search", "set", "--regex", pattern);
      expect(all.count, pattern).toBe(counts.reduce((sum, count) => sum + count));
      const { count, hits } = await work.json("search", "set", "--regex", pattern, "--by-document", "--limit", "999");
      expect(
        hits.map(({ group }) => group),
        pattern,
      ).toEqual(counts.flatMap((hits, document) => (hits > 0 ? { document, hits } : [])));
      expect([count, hits[0].at]).toEqual([hits.length, all.hits[0].at]);
    }
    expect(await work.run("search", "set", "--regex", "(a")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("unclosed group"),
    });
  },
);
