// Faults that need no tokenizer or no text to be seen, and the cause that each is given.
import { readFileSync, rmSync } from "node:fs";
import { expect } from "vitest";
import { bare, datatrove, megatron } from "./format-files.ts";
import { encode, joined, POLISH, prose, seeded } from "./prose.ts";
import { jsonl, SEPARATOR, shard, test } from "./run.ts";
import { DOCUMENTS, GPT2, HEALTHY, repeated, spoiled, TEXTS, train, VAL, VICTIM_IDS, validate } from "./sets.ts";
import { npy } from "./tensor-files.ts";

const ENDED = DOCUMENTS.map((ids) => [...ids, SEPARATOR]);
const faultsOf = ({ findings }) => findings.filter(({ severity }) => severity !== "note");
const saying = (words) => ({ message: expect.stringContaining(words) });

test.for([
  ["<i2", Int16Array, -100],
  ["<i4", Int32Array, -100],
  ["<i8", BigInt64Array, -100],
  ["<i8", BigInt64Array, 2 ** 40],
  ["<u4", Uint32Array, 2 ** 32 - 100],
])("in %s, a value that is no id is an error with no tokenizer", async ([type, Type, value], { work }) => {
  const ids = joined(encode(prose(50), POLISH), [0]).with(700, value);
  const values = Type.from(ids, Type === BigInt64Array ? BigInt : Number);
  const report = await validate(work, { "a.npy": npy(type, [ids.length], values) });
  expect(report.faults).toMatchObject([
    { code: "id-out-of-range", severity: "error", position: 700, actual: String(value) },
  ]);
  if (value > 0) return;
  expect((await work.json("stats", "set", "--top", "9999")).topTokens).toContainEqual({
    id: -100,
    count: 1,
    text: null,
  });
  expect((await work.run("show", "set", "--at", "699", "--count", "3", ...GPT2)).stdout).toContain("-100");
});

test("a finding's position counts from the start of the set", async ({ work }) => {
  const [finding] = (await validate(work, spoiled(VICTIM_IDS.with(9, 60_000)), ...GPT2)).faults;
  expect(finding).toMatchObject({ tokenOffset: 9, position: HEALTHY[VAL].length + HEALTHY[train(0)].length + 9 });
});

test("a set with no tokens is an error", async ({ work }) => {
  for (const files of [megatron("a", []), megatron("a", [[], []]), datatrove("a", []), { [VAL]: shard([]) }]) {
    expect((await validate(work, files)).exit).toBe(1);
  }
  expect((await validate(work, megatron("a", []))).codes).toEqual(["no-tokens"]);
});

test("a manifest must agree with itself and with the files beside it", async ({ work }) => {
  work.write("in.jsonl", jsonl(TEXTS.slice(0, 50)));
  await work.json("tokenize", "in.jsonl", "--out", "out", "--tokenizer", POLISH);
  expect(faultsOf(await work.json("validate", "out"))).toEqual([]);
  const withTotal = (key) => (bytes) => JSON.stringify({ ...JSON.parse(bytes), [key]: 7 });
  for (const [file, change] of [
    ["shardscope.json", withTotal("tokens")],
    ["shardscope.json", withTotal("documents")],
    ["shardscope.sources", (bytes) => bytes.subarray(0, -16)],
    ["shardscope.tokenizer.json", (bytes) => `${bytes} `],
    ["shardscope.tokenizer.json", null],
  ]) {
    const original = readFileSync(work.path(`out/${file}`));
    if (change) work.write(`out/${file}`, change(original));
    else rmSync(work.path(`out/${file}`));
    const report = await work.json("validate", "out");
    expect([report.exit, faultsOf(report)]).toMatchObject([1, [{ code: "manifest-mismatch", file }]]);
    work.write(`out/${file}`, original);
  }
});

test("folders of two tokenizers are an error, and of two files of one tokenizer are not", async ({ work }) => {
  work.write("copy.json", JSON.stringify(JSON.parse(readFileSync(POLISH, "utf8")), null, 1));
  for (const [number, tokenizer] of [POLISH, "copy.json", "gpt2"].entries()) {
    work.write("in.jsonl", jsonl(TEXTS.slice(50 * number, 50 * number + 50)));
    await work.json("tokenize", "in.jsonl", "--out", `set${number}`, "--tokenizer", tokenizer);
  }
  expect(faultsOf(await work.json("validate", "set0", "set1"))).toEqual([]);
  expect(faultsOf(await work.json("validate", "set0", "set2"))).toMatchObject([
    { code: "mixed-formats", severity: "error", ...saying("gpt2") },
  ]);
});

test("a corrupt frame leaves the other shards fully checked", async ({ work }) => {
  const files = { ...HEALTHY, [train(0)]: joined([...DOCUMENTS.slice(100, 400), ...DOCUMENTS.slice(0, 50)]) };
  await validate(work, files);
  await work.json("convert", "set", "--out", "out", "--format", "stream", "--preset", "low-memory");
  const name = `out/${train(2).replace(".bin", ".stream")}`;
  const bytes = readFileSync(work.path(name));
  bytes[bytes.length >> 1] ^= 1;
  work.write(name, bytes);
  const report = await work.json("validate", "out");
  expect([report.sampled, faultsOf(report).map(({ code }) => code)]).toEqual([false, ["corrupt-frame", "val-leak"]]);
  expect(report.checks.find(({ code }) => code === "checksum-mismatch")).toMatchObject({
    status: "passed",
    reason: expect.stringContaining("do not decode"),
  });
});

test.for([1, 500])("pointers that overflowed from sequence %i on are named as the cause", async (from, { work }) => {
  const files = megatron("a", ENDED);
  const [index, pointers] = [files["a.idx"], 34 + 4 * ENDED.length];
  for (let at = pointers + 8 * from; at < pointers + 8 * (from === 1 ? 9 : ENDED.length); at += 8) {
    index.writeBigInt64LE(index.readBigInt64LE(at) - 2n ** 32n, at);
  }
  const report = await validate(work, files);
  expect(report.faults).toMatchObject([{ code: "index-mismatch", ...saying("overflowed") }]);
});

test("a headerless shard of nearly all 0 is read, and its fault named", async ({ work }) => {
  const report = await validate(work, { "a.bin": bare(repeated([...Array(9999).fill(0), 2], 5), Uint32Array) });
  expect(report.codes).toEqual(["low-entropy", "constant-run"]);
});

test("a set of nothing but placeholders is told so", async ({ work }) => {
  const report = await validate(work, { [VAL]: joined(encode(Array(500).fill("nan"))) }, ...GPT2);
  expect(report.of("garbled-text")).toMatchObject([{ severity: "warning", ...saying("One reads: nan") }]);
});

test("an index does not hide a doubled EOS, or a shard without one", async ({ work }) => {
  const doubled = ENDED.map((ids, at) => (at % 10 ? ids : [...ids, SEPARATOR]));
  expect((await validate(work, megatron("a", doubled))).faults).toMatchObject([
    { code: "boundary-tokens", actual: "10.0%", position: ENDED[0].length - 1 },
  ]);
  const shards = [ENDED.slice(0, 300), DOCUMENTS.slice(300, 600), ENDED.slice(600)];
  const report = await validate(work, Object.assign({}, ...shards.map((rows, at) => megatron(`a${at}`, rows))));
  expect(report.faults).toMatchObject([{ code: "boundary-tokens", file: "a1.bin", actual: "no BOS or EOS" }]);
});

test.for([1, 2, 3])("with seed %i, masks give the trained tokens and hide the padding", async (seed, { work }) => {
  const below = seeded(seed);
  const rows = ENDED.slice(0, 200).map((ids) => ({ ids, prompt: below(30), padding: 4 + below(900) }));
  const padded = rows.map(({ ids, padding }) => [...ids, ...Array(padding).fill(0)]);
  const loss = rows.flatMap(({ ids, prompt }, row) => padded[row].map((_, at) => +(at >= prompt && at < ids.length)));
  const files = { ...datatrove("a", padded), "a.ds.loss": Buffer.from(loss) };
  const reports = [];
  for (const threads of ["1", "3"]) reports.push((await validate(work, files, "--threads", threads)).findings);
  expect(reports).toEqual([[], []]);
  expect((await work.json("stats", "set")).trainedTokens).toBe(loss.filter(Boolean).length);
  expect((await validate(work, datatrove("a", padded))).codes).toEqual(["padding"]);
});

test("a mask of another length than its shard is an error", async ({ work }) => {
  const files = { "token_ids_part_0000.npy": bare(ENDED.flat()), "labels_mask_part_0000.npy": Buffer.alloc(99, 1) };
  expect((await validate(work, files)).faults).toMatchObject([{ code: "index-mismatch", ...saying("99 values") }]);
});

test("a tokenizer that lies beside the data is tried, whatever its name", async ({ work }) => {
  const ids = joined(encode(prose(200), POLISH), [0]);
  expect((await validate(work, { [VAL]: ids })).unverified).toContain("garbled-text");
  const report = await validate(work, { [VAL]: ids, "ours.json": readFileSync(POLISH) });
  expect([report.tokenizer, report.unverified]).toEqual(["ours", []]);
});
