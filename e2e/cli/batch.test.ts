// What `batch` says besides the order itself, which batch-vectors.test.ts holds to the real loaders.
import { readFileSync, truncateSync } from "node:fs";
import { expect } from "vitest";
import { datatrove, megatron } from "./format-files.ts";
import { encode, joined, prose, seeded } from "./prose.ts";
import { SEPARATOR, shard, test } from "./run.ts";
import { DOCUMENTS, GPT2, HEALTHY, spoiled, train, VICTIM, VICTIM_IDS, writeSet } from "./sets.ts";
import { BAD_TEXT, writeSpikedRun } from "./spiked-run.ts";
import { megatronLine, megatronLog, range } from "./training-logs.ts";

const words = (text) => text.split(" ");
const SIZES = words("--micro-batch 2 --seq-len 64 --world-size 2 --grad-accum 2");
const LLMC = ["set", "--trainer", "llmc", ...SIZES, ...GPT2];
const MEGATRON = ["set", "--trainer", "megatron", ...SIZES, ...GPT2];
const SEQUENCES = DOCUMENTS.slice(0, 200).map((ids) => [...ids, SEPARATOR]);
const RUN = { microBatch: 2, seqLen: 64, worldSize: 2, gradAccum: 2, steps: 30, files: ["/elsewhere/a"] };
const inputs = ({ rows }) => rows.map(({ ids }) => ids);

test("a spike leads to its row, its document and its source record", async ({ work }) => {
  const { set, log, step, document, stepsWithIt } = writeSpikedRun(work.folder, prose(3000));
  expect((await work.json("batch", set, "--log", log)).spikes).toMatchObject([{ step }]);
  const { rows, comparison, logged } = await work.json("batch", set, "--log", log, "--step", `${step}`, "--odd", "1");
  expect([comparison.standsOut, rows.length, rows[0].oddBy, logged.step]).toEqual([true, 1, "loops", step]);
  const part = rows[0].documents.find((it) => it.document === document);
  expect(part.source).toMatchObject({ file: work.path("crawl.jsonl"), line: document + 1 });
  expect(`${BAD_TEXT}<|endoftext|>`).toContain(part.text);
  const quiet = [10, 20, 30].find((it) => !stepsWithIt.includes(it));
  const { stdout } = await work.run("batch", set, "--log", log, "--step", `${quiet}`);
  expect(stdout).toContain("Nothing stands out in this step's data.");
  expect(stdout.match(/^rank \d, micro-step \d, row \d$/gm)).toHaveLength(16);
});

const below = seeded(5);
test.for([
  ["rare", Array.from({ length: 700 }, () => below(50_000))],
  [
    "garbled",
    encode([
      "The cafÃ© had a naÃ¯ve rÃ©sumÃ© of the light, and the keeper saw it. ".concat(prose(3, 9).join(" Ã©tÃ© ")),
    ])[0],
  ],
  ["entropy", Array.from({ length: 700 }, () => [262, 290, 257][below(3)])],
])("a document is odd by %s", async ([cause, ids], { work }) => {
  writeSet(work, spoiled([SEPARATOR, ...ids, ...VICTIM_IDS]));
  const sizes = [
    "set",
    ...words("--trainer modded-nanogpt --micro-batch 1 --seq-len 256 --world-size 2 --grad-accum 1"),
    ...GPT2,
  ];
  const { steps } = await work.json("batch", ...sizes, "--document", "400");
  const { rows, comparison } = await work.json("batch", ...sizes, "--step", `${steps[0]}`, "--odd", "1");
  expect([comparison.standsOut, rows[0].oddBy]).toEqual([true, cause]);
});

test.for([
  ["llmc", HEALTHY],
  ["modded-nanogpt", HEALTHY],
  ["megatron", megatron("a", SEQUENCES)],
  ["nanotron", { ...datatrove("a", SEQUENCES.slice(0, 90)), ...datatrove("b", SEQUENCES.slice(90)) }],
])("%s: rows, pieces, documents and the reverse agree", async ([trainer, files], { work }) => {
  writeSet(work, files);
  const run = ["batch", "set", "--trainer", trainer, ...SIZES, "--train-iters", "30", ...GPT2];
  const { rows } = await work.json(...run, "--step", "17");
  const all = (await work.json("documents", "set", "--limit", "1000", ...GPT2)).documents;
  for (const { ids, pieces, documents } of rows) {
    const stored = pieces.flatMap(({ file, tokenOffset, tokens }) => {
      const bytes = readFileSync(work.path(`set/${file}`)).subarray(Array.isArray(files[file]) ? 1024 : 0);
      return range(tokenOffset, tokenOffset + tokens - 1).map((at) => bytes.readUInt16LE(2 * at));
    });
    expect(stored).toEqual(ids);
    expect(documents.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(ids.length);
    for (const { document, position, tokens } of documents) {
      expect(position).toBeGreaterThanOrEqual(all[document].position);
      expect(position + tokens).toBeLessThanOrEqual(all[document].position + all[document].tokens);
    }
  }
  const { rank, microStep, row, documents } = rows.at(-1);
  const { document, tokens } = documents[0];
  const { reads } = await work.json(...run, "--document", `${document}`);
  expect(reads).toContainEqual(expect.objectContaining({ step: 17, rank, microStep, row, tokens }));
});

test("the reverse shows what modded-nanogpt never trains on", async ({ work }) => {
  writeSet(work, spoiled(joined([Array(500).fill(262), ...DOCUMENTS.slice(400, 700)])));
  const run = ["batch", "set", "--trainer", "modded-nanogpt", ...SIZES, ...GPT2, "--document"];
  expect((await work.run(...run, "400")).stdout).toMatch(/1 step reads 64 of its 501 tokens.* The other 437 are not/);
  expect(await work.json(...run, "3")).toMatchObject({ exit: 0, steps: [], tokensRead: 0 });
  expect((await work.run(...run, "3")).stdout).toContain("No step reads it");
});

test.for([
  [HEALTHY, [...LLMC, "--step", "0"], "llm.c counts from 1"],
  [HEALTHY, [...LLMC, "--step", "11", "--train-iters", "10"], "the run ends with step 10"],
  [HEALTHY, [...LLMC, "--step", "1", "--seq-len", "9000"], "needs a whole step and one more"],
  [HEALTHY, [...LLMC, "--step", "1", "--micro-batch", "1B"], "cannot be replayed"],
  [HEALTHY, [...LLMC, "--step", "1", "--data-split", "98,2,0"], 'no setting "data-split"'],
  [HEALTHY, [...LLMC, "--step", "1", "--loader", "new"], "Set --loader to one of: cuda, cpu, python"],
  [HEALTHY, [...LLMC, "--document", "5000"], "There is no document 5,000"],
  [HEALTHY, LLMC, "No step and no document"],
  [HEALTHY, words("set --trainer modded-nanogpt --step 1 --world-size 3"), "cannot run on 3 processes"],
  [HEALTHY, ["set", "--trainer", "modded-nanogpt", ...SIZES, "--step", "900"], "the train files run out"],
  [HEALTHY, [...MEGATRON, "--step", "1"], "Megatron reads only a .bin with an .idx"],
  [HEALTHY, ["set", "--trainer", "olmo-core", ...SIZES, "--step", "1"], "train on the header too"],
  [megatron("a", SEQUENCES), [...MEGATRON, "--step", "1"], "Give it with --train-iters"],
  [megatron("a", SEQUENCES), [...MEGATRON, ...words("--step 1 --train-iters 1T")], "the limit is"],
  [megatron("a", SEQUENCES), [...MEGATRON, ...words("--step 1 --train-iters 9 --data-split 0,1")], "holds no sample"],
  [megatron("a", SEQUENCES), [...MEGATRON, ...words("--step 1 --train-iters 9 --weights 1,2")], "1 file and 2 weights"],
  [datatrove("a", SEQUENCES), ["set", "--trainer", "nanotron", ...SIZES, "--step", "900"], "is not confirmed"],
])("refusal %#", async ([files, args, message], { work }) => {
  writeSet(work, files);
  expect(await work.run("batch", ...args)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("a truncated shard makes the order unknown", async ({ work }) => {
  writeSet(work, HEALTHY);
  truncateSync(work.path(`set/${VICTIM}`), 9000);
  expect(await work.run("batch", ...LLMC, "--step", "1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("unknown-order"),
  });
  expect((await work.json("batch", ...LLMC, "--step", "1", "--files", `${train(0)},${train(2)}`)).rows).toHaveLength(8);
});

test("a log gives the blend's order and weights, a flag overrides it, and a restart's settings hold for its steps", async ({
  work,
}) => {
  writeSet(work, { ...megatron("a", SEQUENCES.slice(0, 120)), ...megatron("b", SEQUENCES.slice(120)) });
  const run = { ...RUN, files: ["3", "/x/b", "1", "/x/a"] };
  work.write(
    "log",
    megatronLog({ ...run, logged: range(1, 20) }) + megatronLog({ ...run, args: { seed: 7 }, logged: range(11, 30) }),
  );
  const logged = async (...args) => inputs(await work.json("batch", "set", "--log", "log", ...args));
  const flags = [
    "set/b.bin",
    "set/a.bin",
    "--trainer",
    "megatron",
    ...SIZES,
    ...words("--weights 3,1 --train-iters 30"),
  ];
  const flagged = async (...args) => inputs(await work.json("batch", ...flags, ...args));
  expect(await logged("--step", "10")).toEqual(await flagged("--step", "10"));
  expect(await logged("--step", "11")).toEqual(await flagged("--step", "11", "--seed", "7"));
  expect(await logged("--step", "11", "--seed", "1234")).toEqual(await flagged("--step", "11"));
  expect((await work.run("batch", "set/a.bin", "--log", "log", "--step", "1")).stderr).toContain(
    '"/x/b", which the dataset lacks',
  );
});

const TRAIN_TOKENS = [0, 1, 2].reduce((sum, number) => sum + HEALTHY[train(number)].length, 0);
const LLMC_STEPS = "step 1/9 | loss 3.0 (+nanz)| norm 1\nstep 2/9 | loss 2.9 (+nanz)| norm 1\n";
const llmcTable = (steps) =>
  `| train data pattern | x/web_train_*.bin |\n| micro batch size B | 2 |\n| sequence length T | 64 |\n| total batch size | 128 |\n| max_steps | -1 |\n| train_num_batches | ${steps} |\n${LLMC_STEPS}`;
const totals = (tokens) =>
  `DataLoader: total number of tokens: ${tokens.toLocaleString("en")} across 3 files\nDataLoader: total number of tokens: 9 across 1 files\n${LLMC_STEPS}`;
const counts = (count) => `INFO:x:> total number of sequences: ${count}\n${megatronLog(RUN)}`;
test.for([
  [HEALTHY, llmcTable, Math.floor(TRAIN_TOKENS / 128), "The run had about"],
  [HEALTHY, totals, TRAIN_TOKENS, "train tokens, and this dataset has"],
  [megatron("a", SEQUENCES), counts, 200, "has 200 sequences, and the log says 201"],
])("a log's own count tells other data from the run's (%#)", async ([files, log, count, message], { work }) => {
  writeSet(work, files);
  work.write("same", log(count));
  work.write("other", log(count + 1));
  expect(await work.run("batch", "set", "--log", "same", "--step", "1")).toMatchObject({ code: 0 });
  expect((await work.run("batch", "set", "--log", "other", "--step", "1")).stderr).toContain(message);
});

test("one shard of those that a log's pattern matches is refused", async ({ work }) => {
  writeSet(work, HEALTHY);
  work.write("log", llmcTable(9));
  const { stderr } = await work.run("batch", `set/${train(0)}`, "--log", "log", "--step", "1");
  expect(stderr).toMatch(/also matches .*web_train_000001.bin/);
});

test("a spike that a restart replaced names that start's settings", async ({ work }) => {
  writeSet(work, megatron("a", SEQUENCES));
  const run = { ...RUN, steps: 200 };
  const again = megatronLog({ ...run, args: { seed: 7 }, logged: range(100, 200) });
  work.write("log", megatronLog({ ...run, spikes: { 150: 3 }, logged: range(1, 160) }) + again);
  const logged = async (step) => (await work.json("batch", "set", "--log", "log", "--step", step)).logged;
  expect((await logged("150")).replaced.settings).toEqual({ seed: "1234" });
  expect((await logged("149")).replaced).toBeNull();
});

test("a growing batch follows the consumed samples, and a step between two lines of it is refused", async ({
  work,
}) => {
  writeSet(work, megatron("a", SEQUENCES));
  const lines = [
    [1, 4, 4],
    [2, 8, 4],
    [6, 32, 8],
    [8, 48, 8],
  ].map(([step, consumed, batch]) => megatronLine(step, 32, consumed, batch, 3));
  work.write(
    "log",
    megatronLog({ ...RUN, args: { train_iters: "None", train_samples: 240 }, logged: [] }) + lines.join("\n"),
  );
  const logged = (step) => work.json("batch", "set", "--log", "log", "--step", `${step}`);
  const even = async (step) =>
    inputs(await work.json("batch", ...MEGATRON, "--train-iters", "30", "--step", `${step}`));
  expect(inputs(await logged(2))).toEqual((await even(1)).slice(4));
  expect(inputs(await logged(7))).toEqual(await even(5));
  expect(inputs(await logged(20))).toEqual(await even(18));
  expect((await work.run("batch", "set", "--log", "log", "--step", "4")).stderr).toContain("batch size changed");
  expect((await work.json("batch", "set", "--log", "log", "--document", "0")).unknownSteps).toBe(3);
});

test("a sampler that is not replayed is refused, and the spikes are still listed", async ({ work }) => {
  writeSet(work, megatron("a", SEQUENCES));
  work.write("log", megatronLog({ ...RUN, args: { dataloader_type: "cyclic" }, spikes: { 20: 3 } }));
  expect((await work.run("batch", "set", "--log", "log", "--step", "20")).stderr).toContain("dataloader_type cyclic");
  expect((await work.json("batch", "set", "--log", "log")).spikes).toMatchObject([{ step: 20 }]);
});

test("a row's text cannot steer the terminal", async ({ work }) => {
  work.write(
    "set/a_train_000000.bin",
    shard(joined(encode(Array(40).fill("one \x1b[2J two\nrank 9, micro-step 9, row 9")))),
  );
  const { stdout } = await work.run("batch", ...LLMC, "--step", "1");
  expect([stdout.includes("\x1b"), /^rank 9/m.test(stdout), stdout.includes("␛[2J")]).toEqual([false, false, true]);
});
