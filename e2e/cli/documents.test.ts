import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { EVERY_DOCUMENT, flagDefaults } from "../../main/contract/defaults.ts";
import { documentsCommand } from "../../main/presentation/cleaning.ts";
import { DIRTY, FLAGGED, QUESTION } from "./dirty-corpus.ts";
import { jsonl, root, shard, test } from "./run.ts";

async function writeDirtySet(work, ...flags) {
  work.write("a.jsonl", jsonl(DIRTY));
  await work.json("tokenize", "a.jsonl", "--out", "set", "--val-every", "100", "--shard-tokens", "3000", ...flags);
}

const numbers = ({ documents }) => documents.map(({ document }) => document);
const parsed = (lines) =>
  lines
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test.for(["llmc", "megatron"])("each flag finds its documents and no others, in %s", async (format, { work }) => {
  await writeDirtySet(work, "--format", format);
  const { documents, flagged } = await work.json("documents", "set", "--limit", "100");
  for (const [flag, expected] of Object.entries(FLAGGED)) {
    expect(numbers({ documents: documents.filter(({ flags }) => flags.includes(flag)) }), flag).toEqual(expected);
    expect([numbers(await work.json("documents", "set", "--flag", flag)), flagged[flag]]).toEqual([
      expected,
      expected.length,
    ]);
  }
  expect(documents.slice(40, 43).map(({ matches }) => matches)).toEqual([5, 6, 0]);
  const { position, file, tokenOffset, tokens, source } = documents[41];
  expect(source).toMatchObject({ line: 42 });
  const shown = await work.json("show", "set", "--document", "41");
  expect([shown.at, shown.values.length]).toEqual([position, tokens]);
  expect((await work.json("show", `set/${file}`, "--at", `${tokenOffset}`, "--count", `${tokens}`)).values).toEqual(
    shown.values,
  );
});

test("a benchmark's items are found despite case, spacing and punctuation, and reported by file", async ({ work }) => {
  await writeDirtySet(work);
  work.write(
    "quiz.csv",
    `\ufeffquestion,answer\r\nTrue?,yes\r\n"${QUESTION}",Ada\r\nWho built the second lighthouse on this rock?,Bo\r\n`,
  );
  work.write("other.jsonl", `${JSON.stringify({ question: "Nothing in the data asks this question." })}\n`);
  const flags = ["--benchmark", "quiz.csv", "--benchmark", "other.jsonl", "--text-field", "question"];
  const result = await work.json("documents", "set", "--flag", "contaminated", ...flags);
  expect(numbers(result)).toEqual([43]);
  expect(result.benchmarks.toSorted((a, b) => b.items - a.items)).toMatchObject([
    { items: 3, tooShort: 1, itemsHit: 1, hits: [{ line: 3, document: 43 }] },
    { items: 1, itemsHit: 0 },
  ]);
});

test("filters combine, a sample follows its seed, and the worst sort first", async ({ work }) => {
  await writeDirtySet(work);
  const list = (...flags) => work.json("documents", "set", "--limit", "100", ...flags);
  const { documents } = await list();
  const matching = DIRTY.flatMap((text, number) =>
    /lamps? |@/i.test(text) && number >= 10 && documents[number].tokens <= 400 ? number : [],
  );
  expect(numbers(await list("--match", "(?i)lamps? |@", "--range", "10-99", "--max-tokens", "400"))).toEqual(matching);
  const [first, again, other] = await Promise.all(
    ["1", "1", "2"].map((seed) => list("--sample", "50%", "--seed", seed)),
  );
  expect([numbers(again), first.count > 10 && first.count < 37]).toEqual([numbers(first), true]);
  expect(numbers(other)).not.toEqual(numbers(first));
  const longest = documents.toSorted((a, b) => b.tokens - a.tokens).slice(0, 3);
  expect(await list("--sort", "tokens", "--limit", "3")).toMatchObject({ count: DIRTY.length, documents: longest });
  const start = (number) => Buffer.from(DIRTY[number].trimStart()).subarray(0, 12);
  expect(numbers(await list("--sort", "start"))).toEqual([...DIRTY.keys()].sort((a, b) => start(a).compare(start(b))));
  const source = { paths: ["set"], tokenizer: null, separator: null };
  const command = documentsCommand(source, { ...EVERY_DOCUMENT, flags: ["loop", "leak"] }, flagDefaults, {
    sort: "document",
    descending: true,
  });
  expect(numbers(await work.json(...command.split(" ").slice(1)))).toEqual([44, 42]);
});

test("a shuffled set sorts back into the order of its source", async ({ work }) => {
  await writeDirtySet(work, "--shuffle", "1");
  const { documents } = await work.json("documents", "set", "--sort", "source", "--limit", "100");
  expect(documents.map(({ source }) => source.line)).toEqual(DIRTY.map((_, at) => at + 1));
});

test("an export has the text that went in, in a file or a pipe, and replaces nothing unasked", async ({ work }) => {
  await writeDirtySet(work);
  const { stdout } = await work.run("documents", "set", "--out", "-", "--limit", "1");
  expect(parsed(stdout).map(({ document, text, source }) => [document, text, source.line])).toEqual(
    DIRTY.map((text, at) => [at, text, at + 1]),
  );
  await work.json("documents", "set", "--out", "all.jsonl");
  expect(readFileSync(work.path("all.jsonl"), "utf8")).toBe(stdout);
  for (const out of [["all.jsonl"], ["set/data_val_000000.bin", "--overwrite"]]) {
    expect((await work.run("documents", "set", "--out", ...out)).code).toBe(2);
  }
  await work.json("documents", "set", "--range", "0", "--ids", "--out", "all.jsonl", "--overwrite");
  expect(parsed(readFileSync(work.path("all.jsonl"), "utf8"))[0].ids).toEqual(
    work.ids("set/data_val_000000.bin").slice(1),
  );
});

test("what cannot be done is refused with the cause", async ({ work }) => {
  await writeDirtySet(work);
  work.write("unknown.bin", shard([7, 60_001, 60_002, 7, 60_001, 60_002]));
  const unknown = ["unknown.bin", "--separator", "7"];
  expect(numbers(await work.json("documents", ...unknown, "--flag", "duplicate"))).toEqual([1]);
  for (const [args, cause] of [
    [["set", "--match", "(a"], "not valid: unclosed group"],
    [["set", "--match", "\\w{900}{900}"], "too large"],
    [["set", "--flag", "spam"], "any of duplicate"],
    [["set", "--flag", "contaminated"], "--benchmark"],
    [["set", "--similarity", "0.1"], "from 0.3 to 1"],
    [[...unknown, "--flag", "garbled"], "tokenizer is unknown"],
    [[...unknown, "--match", "a"], "tokenizer is unknown"],
    [["unknown.bin"], "--separator"],
  ]) {
    expect(await work.run("documents", ...args), cause).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(cause),
    });
  }
});

test("clean writes the rest with their splits and sources, and accounts for every document", async ({ work }) => {
  await writeDirtySet(work);
  const before = work.names("set").map((name) => readFileSync(work.path(`set/${name}`)));
  const plan = await work.json("clean", "set", "--out", "out", "--dry-run");
  expect([plan.removed, work.names(".").includes("out")]).toEqual([{ duplicate: 1, leak: 1 }, false]);

  work.write("list.txt", '\ufeff3\r\n{"document": 4}\r\n');
  const rules = [
    "--drop",
    "near-duplicate,leak,loop",
    "--drop-match",
    "@",
    "--drop-list",
    "list.txt",
    "--keep-documents",
    "4",
  ];
  const report = await work.json("clean", "set", "--out", "out", ...rules);
  const gone = { 3: "listed", 40: "near-duplicate", 41: "near-duplicate", 42: "leak", 44: "loop", 46: "match" };
  expect(report).toMatchObject({
    format: "llmc",
    documents: DIRTY.length - 6,
    removed: { "near-duplicate": 2, leak: 1, listed: 1 },
  });
  const removed = parsed(readFileSync(work.path("out/shardscope.removed.jsonl"), "utf8"));
  expect(Object.fromEntries(removed.map(({ document, reason }) => [document, reason]))).toEqual(gone);
  expect(removed[3]).toMatchObject({ matches: 0, source: { line: 43 } });
  const kept = parsed((await work.run("documents", "out", "--out", "-")).stdout);
  expect(kept.map(({ text, source }) => [text, source.line])).toEqual(
    DIRTY.flatMap((text, at) => (at in gone ? [] : [[text, at + 1]])),
  );
  expect(work.ids("out/data_val_000000.bin")).toEqual(work.ids("set/data_val_000000.bin"));
  expect((await work.json("validate", "out")).findings.filter(({ severity }) => severity === "error")).toEqual([]);
  expect(JSON.parse(readFileSync(work.path("out/shardscope.json"), "utf8")).cleaning).toMatchObject({
    parent: [work.path("set")],
    options: { drop: { pattern: "@" } },
  });
  expect(work.names("set").map((name) => readFileSync(work.path(`set/${name}`)))).toEqual(before);

  await work.json("clean", "set", "--out", "again", "--threads", "1", ...rules);
  for (const name of [...work.names("out"), "shardscope.sources"]) {
    expect(readFileSync(work.path(`again/${name}`)).equals(readFileSync(work.path(`out/${name}`))), name).toBe(true);
  }
  await work.json("clean", "out", "--out", "again", "--overwrite", "--format", "megatron", "--drop", "garbled");
  expect((await work.json("source", "again", "--document", "39")).line).toBe(44);
});

test("a cleaning that cannot be right is refused before anything is written", async ({ work }) => {
  await writeDirtySet(work);
  work.write("far.txt", "900\n");
  work.write("words.txt", "1\nsecond\n");
  work.write("masked.jsonl", `${JSON.stringify({ input_ids: [15496, 995, 13], labels: [-100, 995, 13] })}\n`);
  for (const [args, cause] of [
    [["set", "--out", "set"], "inputs are never changed"],
    [["set", "--out", "out", "--drop-list", "far.txt"], "names document 900"],
    [["set", "--out", "out", "--drop-list", "words.txt"], "line 2"],
    [["set", "--out", "out", "--min-tokens", "1M"], "Every document"],
    [["masked.jsonl", "--out", "out"], "--format"],
  ]) {
    expect(await work.run("clean", ...args), cause).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
  expect(work.names(".")).not.toContain("out");
});

test("a cleaned set of manifest version 1 opens with its record and its sources", async ({ work }) => {
  const set = join(root, "e2e", "fixtures", "manifest-v1-cleaned");
  expect(await work.json("validate", set)).toMatchObject({ exit: 0, verdict: "ok" });
  const kept = parsed((await work.run("documents", set, "--out", "-")).stdout);
  expect(kept.map(({ text, source }) => [text, source.line])).toEqual([
    ["The lamp is lit.", 1],
    ["The tide is out.", 3],
  ]);
});

test("repeated options add up or are refused, and a list or a folder that would do harm is refused", async ({
  work,
}) => {
  await writeDirtySet(work);
  const plan = async (...flags) =>
    (await work.json("clean", "set", "--out", "x", "--dry-run", "--drop", "none", ...flags)).removed;
  expect(await plan("--drop-match", "(?i)^quiz", "--drop-match", "ada\\.love")).toEqual({ match: 2 });
  expect(
    await plan("--drop-documents", "3,4", "--drop-documents", "5", "--keep-documents", "3", "--keep-documents", "4"),
  ).toEqual({ listed: 1 });
  await work.json("clean", "set", "--out", "once");
  const cases = [
    [["documents", "set", "--match", "a", "--match", "b"], "only once"],
    [["clean", "set", "--out", "set/inner/clean"], "would then include"],
    [["clean", "once", "--out", "twice", "--drop-list", "once/shardscope.removed.jsonl"], "count in another set"],
  ];
  for (const [args, cause] of cases)
    expect(await work.run(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test("an item is found in either Unicode form, and padding is no loop", async ({ work }) => {
  const item = "Café Müller asks: how many apples does Zoë have left today?";
  work.write("a.jsonl", jsonl([...DIRTY.slice(0, 5), item, item.normalize("NFD"), `/*${" ".repeat(200)}Version 2 */`]));
  work.write("quiz.txt", `${item.normalize("NFD")}\n\n`);
  await work.json("tokenize", "a.jsonl", "--out", "set");
  const { flagged, benchmarks } = await work.json("documents", "set", "--benchmark", "quiz.txt");
  expect([flagged.contaminated, flagged.loop, benchmarks[0].items]).toEqual([2, 0, 1]);
});
