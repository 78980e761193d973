// The tokens around each document: BOS, EOS and the separator.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { encode, prose } from "./prose.ts";
import { jsonl, root, test } from "./run.ts";

const [BOS, EOS] = [50257, 50258];
const TEXTS = prose(40);
const FORMATS = ["llmc", "raw", "npy", "megatron", "datatrove", "safetensors"];

/** GPT-2 with a start and an end token of its own, as a Llama has. */
function setUp(work, settings = {}) {
  const file = JSON.parse(readFileSync(join(root, "resources/tokenizers/gpt2/tokenizer.json"), "utf8"));
  const [usual] = file.added_tokens;
  file.added_tokens.push({ ...usual, id: BOS, content: "<s>" }, { ...usual, id: EOS, content: "</s>" });
  work.write("model/tokenizer.json", JSON.stringify(file));
  const config = { bos_token: "<s>", eos_token: "</s>", add_bos_token: true, ...settings };
  work.write("model/tokenizer_config.json", JSON.stringify(config));
  work.write("a.jsonl", jsonl(TEXTS));
  return (out, ...flags) => work.json("tokenize", "a.jsonl", "--out", out, "--tokenizer", "model", ...flags);
}

const idsIn = async (work, out) => (await work.json("show", out, "--count", "60000")).values;
const marked = (before, after) => encode(TEXTS).flatMap((ids) => [...before, ...ids, ...after]);

test.for(FORMATS)("%s takes BOS and EOS together, and every reader understands them", async (format, { work }) => {
  const tokenize = setUp(work);
  const report = await tokenize("o", "--format", format, "--bos", "--eos", "--val-every", "0");
  const expected = marked([BOS], [EOS]);
  expect([report.notes, report.tokens, await idsIn(work, "o")]).toEqual([[], expected.length, expected]);
  expect(await work.json("stats", "o")).toMatchObject({ documents: TEXTS.length });
  expect((await work.json("show", "o", "--document", "7")).text).toBe(`<s>${TEXTS[7]}</s>`);
  expect(await work.json("source", "o", "--document", "7")).toMatchObject({ line: 8 });
  expect((await work.json("validate", "o", "--strict")).findings).toEqual([]);
});

test("converting keeps both tokens in place, and gives what tokenizing would have", async ({ work }) => {
  const tokenize = setUp(work);
  const made = {};
  for (const format of ["llmc", "megatron", "raw"]) {
    made[format] = await tokenize(
      format,
      "--format",
      format,
      "--bos",
      "--eos",
      "--shuffle",
      "1",
      "--shard-tokens",
      "999",
    );
  }
  const manifest = (folder) => JSON.parse(readFileSync(work.path(`${folder}/shardscope.json`), "utf8"));
  for (const [from, to] of [
    ["llmc", "megatron"],
    ["megatron", "llmc"],
    ["raw", "llmc"],
    ["llmc", "raw"],
  ]) {
    const { shards } = await work.json("convert", from, "--format", to, "--out", `${from}-${to}`);
    expect([shards, manifest(`${from}-${to}`)]).toEqual([made[to].shards, manifest(to)]);
  }
});

test("tasks write the same marks as one job", async ({ work }) => {
  const tokenize = setUp(work);
  for (const task of ["0/2", "1/2"]) await tokenize("o", "--bos", "--eos", "--val-every", "0", "--task", task);
  expect(await work.json("merge", "o")).toMatchObject({ separator: { id: BOS }, pairedToken: { id: EOS } });
  expect(await idsIn(work, "o")).toEqual(marked([BOS], [EOS]));
  const other = await work.run("tokenize", "a.jsonl", "--out", "o", "--tokenizer", "model", "--resume");
  expect(other.stderr).toContain("was BOS and EOS");
});

test.for([
  ["llmc", [], [BOS], [], []],
  ["megatron", [], [], [EOS], [/starts every text with "<s>".*--bos and --eos/]],
  ["llmc", ["--eos"], [], [EOS], [/modded-nanogpt.*do not start with it.*--bos/, /starts every text/]],
  ["datatrove", ["--bos"], [BOS], [], [/nanotron.*do not end with it.*--eos/]],
  ["megatron", ["--separator", "<s>"], [], [BOS], [/Megatron.*end with "<s>".*--separator 50258/, /starts every/]],
  ["raw", ["--separator", "262"], [], [262], [/" the" \(262\) is an ordinary token/, /starts every/]],
])("%s with %j says what its trainer would miss", async ([format, flags, before, after, notes], { work }) => {
  const job = ["--format", format, ...flags, "--val-every", "0"];
  const tokenize = setUp(work);
  const expected = notes.map((note) => expect.stringMatching(note));
  expect((await tokenize("o", ...job, "--dry-run")).warnings).toEqual(expected);
  expect((await tokenize("o", ...job)).notes).toEqual(expected);
  expect(await idsIn(work, "o")).toEqual(marked(before, after));
});

test("converting says when the separator does not suit the new format's trainer", async ({ work }) => {
  await setUp(work)("o");
  const { notes } = await work.json("convert", "o", "--format", "megatron", "--out", "m");
  expect(notes).toContainEqual(expect.stringMatching(/Megatron finds a document's end by the token "<\/s>"/));
});

test("one token cannot be both BOS and EOS", async ({ work }) => {
  work.write("a.txt", "Hello");
  const { code, stderr } = await work.run("tokenize", "a.txt", "--out", "o", "--bos", "--eos");
  expect([code, stderr]).toEqual([2, expect.stringContaining("twice between documents")]);
});

test("an expression's anchors are inside BOS and EOS", async ({ work }) => {
  await setUp(work)("o", "--bos", "--eos");
  const pattern = "^The [a-z ]+[.]$";
  const counts = [
    await work.json("search", "o", "--regex", pattern),
    await work.json("documents", "o", "--match", pattern),
  ];
  expect(counts.map(({ count }) => count)).toEqual([TEXTS.length, TEXTS.length]);
});
