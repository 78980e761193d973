// Each trainer's figures, against its loader's rules played out step by step.
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { datatrove } from "./format-files.ts";
import { sum } from "./oracle.ts";
import { joined, seeded } from "./prose.ts";
import { jsonl, root, SEPARATOR, shard, test } from "./run.ts";
import {
  DOCUMENTS,
  GPT2,
  HEALTHY,
  setOf,
  spoiled,
  TEXTS,
  train,
  VAL,
  VICTIM,
  VICTIM_IDS,
  validate,
  WIDE,
} from "./sets.ts";

const sizes = (name, ...[batch, sequence, world]) =>
  ["--trainer", name, "--micro-batch", batch, "--seq-len", sequence, "--world-size", world, ...GPT2].map(String);
const trainIds = (files) => Object.entries(files).flatMap(([file, ids]) => (file === VAL ? [] : [ids]));
const unfit = (report) => report.of("unfit-for-trainer");
const saying = (words) => ({ message: expect.stringContaining(words) });

test.for([
  [4, 1024, 1],
  [2, 64, 8],
  [1, 1, 1],
])("llm.c with steps of %i x %i x %i", async ([batch, sequence, world], { work }) => {
  const step = batch * sequence * world;
  // The second shard has no token to spare as the last step's target.
  const files = spoiled(VICTIM_IDS.slice(0, 4 * 4096));
  let steps = 0;
  for (const ids of trainIds(files)) for (let at = 0; at + step + 1 <= ids.length; at += step) steps += 1;
  const report = await validate(work, files, ...sizes("llmc", batch, sequence, world));
  expect([report.codes, report.check("unfit-for-trainer").status]).toEqual([[], "passed"]);
  expect(report.trainer).toMatchObject({
    stepsPerEpoch: steps,
    unusedTokens: sum(trainIds(files).map((ids) => ids.length)) - steps * step,
  });
});

test("llm.c needs a step and a token in every shard, one width, its own ids and validation", async ({ work }) => {
  const under = async (files, ...flags) => unfit(await validate(work, files, "--trainer", "llmc", ...flags));
  expect(await under(spoiled(VICTIM_IDS.slice(0, 4097)))).toEqual([]);
  expect(await under(spoiled(VICTIM_IDS.slice(0, 4096)))).toMatchObject([
    { severity: "error", file: VICTIM, expected: "at least 4,097" },
  ]);
  const wide = shard(VICTIM_IDS, WIDE);
  expect(await under({ [VAL]: wide })).toMatchObject([{ severity: "note", ...saying("train_llama3.py") }]);
  expect(await under({ [VAL]: shard(VICTIM_IDS.with(9, 128_256), WIDE) })).toContainEqual(
    expect.objectContaining({ severity: "error", actual: "128256" }),
  );
  expect(await under(spoiled(wide))).toMatchObject([saying("16-bit")]);
  expect(await under(spoiled(VICTIM_IDS.with(9, 50_257)))).toMatchObject([{ actual: "50257" }]);
  expect(await under({ [VICTIM]: VICTIM_IDS })).toMatchObject([{ severity: "warning", ...saying("validation") }]);
});

test("llm.c cannot seek in a shard past 2 GiB", async ({ work }) => {
  const count = 2 ** 30 + 10_000;
  work.write("big.bin", shard([], { count }));
  truncateSync(work.path("big.bin"), 1024 + 2 * count);
  const { findings } = await work.json("validate", "big.bin", "--quick", "--trainer", "llmc");
  expect(findings).toContainEqual(expect.objectContaining({ code: "unfit-for-trainer", expected: "at most 2 GiB" }));
});

/** The batches of one shard that modded-nanogpt trains on, each as the offsets of its documents. */
function alignedBatches(ids, batch, sequence, world) {
  const waiting = ids.flatMap((id, at) => (id === SEPARATOR ? [at] : []));
  const batches = [];
  let [open, room] = [[], batch * sequence + 1];
  while (waiting.length > 0) {
    const start = waiting.shift();
    open.push(start);
    room -= Math.min((waiting[0] ?? ids.length) - start, sequence, room);
    if (room > 0) continue;
    batches.push(open);
    [open, room] = [[], batch * sequence + 1];
  }
  return batches.slice(0, batches.length - (batches.length % world));
}

test.for([
  [2, 512, 1],
  [4, 64, 8],
  [3, 100, 2],
])("modded-nanogpt with steps of %i x %i x %i", async (step, { work }) => {
  const [batch, sequence, world] = step;
  // A shard that starts inside a document loses that part too.
  const files = spoiled(VICTIM_IDS.slice(20));
  const batches = sum(trainIds(files).map((ids) => alignedBatches(ids, ...step).length));
  const report = await validate(work, files, ...sizes("modded-nanogpt", ...step));
  expect(batches).toBeGreaterThan(50);
  expect(report.trainer).toMatchObject({
    stepsPerEpoch: batches / world,
    unusedTokens: sum(trainIds(files).map((ids) => ids.length)) - batches * batch * sequence,
  });
  expect(unfit(report)).toMatchObject([{ file: VAL, expected: "at least 10,485,760" }]);
});

test.for([
  [8, 63],
  [16, 95],
  [24, 127],
  [32, 255],
])("modded-nanogpt's table for %i x 2,048 tokens holds %i documents", async ([batch, most], { work }) => {
  const below = seeded(batch);
  const lengths = (count) => {
    const each = Math.floor((batch * 2048) / (count - 1));
    // All but the last just fit, so that the last closes the batch.
    return [...Array(count - 2).fill(each), batch * 2048 - each * (count - 2), 50];
  };
  for (const count of [most, most + 1]) {
    const documents = [...lengths(40), ...lengths(count)].map((length) =>
      Array.from({ length: length - 1 }, () => below(9000)),
    );
    const ids = joined(documents);
    const crowded = alignedBatches(ids, batch, 2048, 1).filter((starts) => starts.length > most);
    expect(crowded).toHaveLength(count - most);
    const report = await validate(work, { [train(0)]: ids }, ...sizes("modded-nanogpt", batch, 2048, 1));
    expect(unfit(report).filter(({ file }) => file !== null)).toMatchObject(
      crowded.map((starts) => ({ tokenOffset: starts[0], expected: `at most ${most}`, actual: String(count) })),
    );
  }
});

test("modded-nanogpt needs two train shards, its own separator and a world that divides 8", async ({ work }) => {
  const under = async (files) => unfit(await validate(work, files, "--trainer", "modded-nanogpt"));
  expect(await under({ [VICTIM]: VICTIM_IDS })).toContainEqual(expect.objectContaining(saying("needs two")));
  expect((await under(setOf(DOCUMENTS, [0]))).filter(({ message }) => message.includes("id 50256"))).toHaveLength(3);
  expect(await work.run("validate", "set", ...sizes("modded-nanogpt", 8, 2048, 3))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("1, 2, 4 or 8"),
  });
  const { trainer } = await work.json("validate", "set", "--trainer", "modded-nanogpt", "--quick");
  expect(trainer).toMatchObject({ microBatch: 8, seqLen: 2048, worldSize: 8, stepsPerEpoch: null, unusedTokens: null });
});

test("with no sizes given, modded-nanogpt's later stages and its one pass are checked", async ({ work }) => {
  const below = seeded(1);
  const under = async (length) => {
    const shardOf = () => joined(Array.from({ length: 1500 }, () => Array.from({ length }, () => below(9000))));
    const files = { [train(1)]: shardOf(), [train(2)]: shardOf() };
    return unfit(await validate(work, files, "--trainer", "modded-nanogpt")).filter(
      (it) => it.expected !== "at least 1",
    );
  };
  const tooShort = { severity: "warning", expected: "at least 338,821,120" };
  expect(await under(420)).toMatchObject([tooShort]);
  // 360 tokens fit the tables of the first two stages.
  const crowded = { severity: "error", expected: "at most 127", ...saying("49,152") };
  expect(await under(360)).toMatchObject([crowded, crowded, tooShort]);
});

test.for([
  ["/models/tokenizer.json", 1],
  ["cl100k_base", 1],
  ["HuggingFaceTB/SmolLM2-135M", 0],
])("nanotron with the tokenizer %s exits with %i", async ([name, exit], { work }) => {
  const documents = DOCUMENTS.map((ids) => [...ids, SEPARATOR]);
  const report = await validate(work, datatrove("a", documents, Uint16Array, name), "--trainer", "nanotron");
  expect([report.exit, unfit(report).length]).toEqual([exit, exit]);
});

test("a separator that is not the model's eos_token is a warning, and for Megatron its pad token is an error", async ({
  work,
}) => {
  work.write("model/tokenizer.json", readFileSync(join(root, "resources/tokenizers/gpt2/tokenizer.json")));
  work.write("in.jsonl", jsonl(TEXTS.slice(0, 100)));
  const tokenize = ["tokenize", "in.jsonl", "--out", "out", "--format", "megatron", "--val-every", "0", "--overwrite"];
  for (const [settings, severities] of [
    [{ eos_token: "<|endoftext|>", pad_token: "<|endoftext|>" }, []],
    [{ eos_token: "!" }, ["warning"]],
    [{ eos_token: "!", pad_token: "<|endoftext|>" }, ["error"]],
  ]) {
    work.write("model/tokenizer_config.json", JSON.stringify(settings));
    await work.json(...tokenize, "--tokenizer", "model", "--separator", String(SEPARATOR));
    const { findings } = await work.json("validate", "out", "--trainer", "megatron");
    expect(findings.map(({ severity }) => severity)).toEqual(severities);
  }
});

test("nanoGPT would train on a header, and needs more than one sequence", async ({ work }) => {
  const report = await validate(work, HEALTHY, "--trainer", "nanogpt");
  const tokens = sum(trainIds(HEALTHY).map((ids) => ids.length));
  expect(report.trainer).toMatchObject({ stepsPerEpoch: Math.floor(tokens / (12 * 1024)), unusedTokens: 0 });
  expect(unfit(report)).toMatchObject([saying("header")]);
  const short = await validate(work, HEALTHY, ...sizes("nanogpt", 1, HEALTHY[VAL].length, 1));
  expect(unfit(short)).toMatchObject([saying("header"), { file: VAL, ...saying("more than one sequence") }]);
});

test("a trainer's sizes without a trainer are refused", async ({ work }) => {
  expect(await work.run("validate", ".", "--seq-len", "8")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--trainer"),
  });
});
