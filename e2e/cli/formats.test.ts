// Other trainers' formats: each reads as the same documents, and each kind of damage is one finding.
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { automodel, bare, datatrove, endsOf, litgpt, longs, megatron, olmo } from "./format-files.ts";
import { joined, seeded } from "./prose.ts";
import { SEPARATOR, shard, test } from "./run.ts";
import { DOCUMENTS, GPT2, HEALTHY, spoiled, VICTIM_IDS, validate, writeSet } from "./sets.ts";
import { npy } from "./tensor-files.ts";

const PLAIN = DOCUMENTS.slice(0, 300);
const ENDED = PLAIN.map((ids) => [...ids, SEPARATOR]);
const LED = PLAIN.map((ids) => [SEPARATOR, ...ids]);
const IDS = LED.flat();
const SENTENCES = ENDED.flatMap((ids) => [ids.slice(0, 5), ids.slice(5)]);
const chunks = (ids, size) =>
  Array.from({ length: Math.floor(ids.length / size) }, (_, at) => ids.slice(at * size, (at + 1) * size));
const without = (files, ...names) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !names.includes(name)));

function edited(files, name, edit) {
  const bytes = Buffer.from(files[name]);
  const result = edit(bytes);
  return { ...files, [name]: typeof result === "number" ? bytes : result };
}

const MEGATRON = megatron("a", ENDED);
const DATATROVE = datatrove("a", ENDED);
const OLMO = olmo("a", ENDED);

test.for([
  ["megatron", "uint16", "with separators", ENDED, MEGATRON],
  ["megatron", "int32", "with none", PLAIN, megatron("a", PLAIN, { Type: Int32Array, modes: true })],
  [
    "megatron",
    "uint16",
    "in sentences",
    ENDED,
    megatron("a", SENTENCES, { table: [0, ...PLAIN.map((_, at) => 2 * at + 2)] }),
  ],
  ["fairseq", "uint32", "with separators", ENDED, megatron("a", ENDED, { Type: Uint32Array, table: null })],
  [
    "datatrove",
    "uint16",
    "in two files",
    PLAIN,
    {
      ...datatrove("000_a", PLAIN.slice(0, 200)),
      ...datatrove("001_a", PLAIN.slice(200)),
      "a.ds.metadata": "gpt2|2\n1\n1 T",
    },
  ],
  [
    "datatrove",
    "uint32",
    "with only an index",
    LED,
    without(datatrove("a", LED, Uint32Array), "a.ds.metadata", "a.ds.loss"),
  ],
  ["datatrove", "uint16", "with no index", ENDED, without(DATATROVE, "a.ds.index")],
  ["olmo", "uint32", "with separators", ENDED, olmo("part-0-00000", ENDED, Uint32Array)],
  ["olmo", "uint16", "with none", PLAIN, olmo("a", PLAIN)],
  ["litgpt", "uint16", "with separators", LED, { "a_0000000000.bin": litgpt(IDS) }],
  ["automodel", "uint32", "with a .bos.idx", LED, { "a.bin": automodel(IDS, Uint32Array), "a.bos.idx": bare([0]) }],
  ["npy", "uint16", "with separators", LED, { "a_train_000001.npy": npy("<u2", [IDS.length], Uint16Array.from(IDS)) }],
  ["raw", "uint16", "with separators", ENDED, { "train.bin": bare(ENDED.flat()) }],
  ["raw", "uint32", "named .npy", LED, { "a.npy": bare(IDS, Uint32Array) }],
])("%s of %s %s is healthy, and has its documents", async ([format, dtype, , documents, files], { work }) => {
  const report = await validate(work, files, "--strict");
  expect(report.faults).toEqual([]);
  expect(report.tokenizer).toBe("gpt2");
  const tokens = documents.flat().length;
  expect(await work.json("stats", "set")).toMatchObject({ format, dtype, tokens, documents: documents.length });
  expect((await work.json("show", "set", "--document", "234")).values).toEqual(documents[234]);
});

test("any file of a pair opens the pair, once", async ({ work }) => {
  writeSet(work, { ...MEGATRON, ...datatrove("b", ENDED), ...olmo("c", ENDED) });
  for (const names of [["a.idx"], ["a.bin", "a.idx"], ["b.ds.metadata"], ["c.csv.gz"]]) {
    const stats = await work.json("stats", ...names.map((name) => `set/${name}`));
    expect(stats).toMatchObject({ exit: 0, documents: 300, tokens: IDS.length });
  }
});

const STARTS = 34 + 4 * 300;
const TABLE = 34 + 12 * 300;
const shifted = (ends, at) => longs(ends.with(at, ends[at] + 1));
const OTHER = DOCUMENTS.slice(300, 600).map((ids) => [...ids, SEPARATOR]);

test.for([
  [
    "a cut .bin",
    edited(MEGATRON, "a.bin", (it) => it.subarray(0, 9001)),
    "index-mismatch",
    /holds 4,500 tokens and a part/,
  ],
  ["a longer .bin", edited(MEGATRON, "a.bin", (it) => Buffer.concat([it, bare([5])])), "index-mismatch", /promises/],
  ["a cut .idx", edited(MEGATRON, "a.idx", (it) => it.subarray(0, 26 + 12 * 300)), "truncated", /a\.idx/],
  ["a wrong magic", edited(MEGATRON, "a.idx", (it) => it.write("X")), "bad-header", /MMIDIDX/],
  ["a type of floats", edited(MEGATRON, "a.idx", (it) => it.writeUInt8(6, 17)), "bad-header", /floats/],
  [
    "a wrong pointer",
    edited(MEGATRON, "a.idx", (it) => it.writeInt32LE(2, STARTS + 80)),
    "index-mismatch",
    /sequence 10 at byte 2,/,
  ],
  ["a negative length", edited(MEGATRON, "a.idx", (it) => it.writeInt32LE(-1, 38)), "index-mismatch", /length -1/],
  [
    "a falling table",
    edited(MEGATRON, "a.idx", (it) => it.writeInt32LE(3, TABLE + 80)),
    "index-mismatch",
    /document 10 at sequence 3/,
  ],
  [
    "a table that ends early",
    edited(MEGATRON, "a.idx", (it) => it.writeInt32LE(299, TABLE + 2400)),
    "index-mismatch",
    /0 to 299/,
  ],
  [
    "a lost separator",
    edited(MEGATRON, "a.bin", (it) => it.writeUInt16LE(13, 2 * ENDED[0].length - 2)),
    "index-mismatch",
    /^1 of .* do not end/,
  ],
  [
    "another order's index",
    { ...MEGATRON, "a.bin": bare(ENDED.toReversed().flat()) },
    "index-mismatch",
    /other places/,
  ],
  ["one index missing", { ...MEGATRON, "b.bin": bare(OTHER.flat()) }, "index-mismatch", /b\.idx, is not/],
  ["the only index missing", { "a_text_document.bin": bare(IDS) }, "index-mismatch", /a_text_document\.idx/],
  ["an index alone", without(MEGATRON, "a.bin"), "missing-shard", /a\.idx, is here/],
  [
    "a pointer for data",
    { ...MEGATRON, "a.bin": "version https://git-lfs.github.com/spec/v1\n" },
    "not-a-shard",
    /LFS/,
  ],
  ["a legacy index", edited(MEGATRON, "a.idx", (it) => it.write("TNTIDX\0\0")), "not-a-shard", /TNTIDX/],
  ["a retrieval index", edited(MEGATRON, "a.idx", (it) => it.write("MMIDRET")), "not-a-shard", /MMIDRET/],
  [
    "a LitData chunk that its index does not list",
    { "chunk-0-0.bin": bare([1, 12, 12 + 4 * IDS.length, ...IDS], Uint32Array), "index.json": "{}" },
    "not-a-shard",
    /LitData/,
  ],
  ["a cut .ds", edited(DATATROVE, "a.ds", (it) => it.subarray(0, 9000)), "index-mismatch", /a\.ds\.index promises/],
  ["a cut .index", edited(DATATROVE, "a.ds.index", (it) => it.subarray(0, 99)), "index-mismatch", /inside an entry/],
  [
    "a falling .index",
    edited(DATATROVE, "a.ds.index", (it) => it.writeInt32LE(1, 80)),
    "index-mismatch",
    /document 10/,
  ],
  ["a moved bound", { ...DATATROVE, "a.ds.index": shifted(endsOf(ENDED), 7) }, "index-mismatch", /1 other place/],
  ["a wrong count", { ...DATATROVE, "a.ds.metadata": "gpt2|2\n77\n77 T" }, "index-mismatch", /metadata promises 77/],
  ["a stray mask", edited(DATATROVE, "a.ds.loss", (it) => it.writeUInt8(2, 50)), "index-mismatch", /has 2 for/],
  ["two tokenizers", { ...DATATROVE, ...datatrove("b", OTHER, Uint16Array, "x/y") }, "mixed-formats", /x\/y/],
  [
    "a missing rank",
    { ...datatrove("00000_a", ENDED), ...datatrove("00002_a", OTHER) },
    "missing-shard",
    /00002_a\.ds/,
  ],
  [
    "half an OLMo file",
    edited(olmo("a", ENDED, Uint32Array), "a.npy", (it) => it.subarray(0, it.length / 2)),
    "index-mismatch",
    /promises/,
  ],
  ["a gap in the rows", { ...OLMO, "a.csv.gz": gzipSync("0,5,a,b,1\n6,9,a,b,2\n") }, "index-mismatch", /row 2/],
  ["a cut table", edited(OLMO, "a.csv.gz", (it) => it.subarray(0, 300)), "index-mismatch", /decompressed/],
  ["filler", { "a.bin": litgpt([...IDS, ...Array(40).fill(0)]) }, "constant-run", /last 40 tokens/],
  ["two chunk sizes", { "a.bin": litgpt(IDS), "b.bin": litgpt(OTHER.flat()) }, "mixed-formats", /chunks of/],
  ["a lost header among whole ones", spoiled(bare(VICTIM_IDS)), "not-a-shard", /magic/],
  [
    "an overwritten header",
    edited({ "a.bin": shard(IDS) }, "a.bin", (it) => it.write("x".repeat(40))),
    "not-a-shard",
    /magic/,
  ],
  [
    "a reserved byte",
    edited({ "a.bin": shard(IDS) }, "a.bin", (it) => it.writeUInt8(9, 500)),
    "bad-header",
    /byte 500/,
  ],
  ["wide ids with a true count", spoiled(shard(VICTIM_IDS, { Type: Uint32Array })), "wrong-width", /32-bit ids/],
  [
    "narrow ids with a true count",
    { "a.bin": shard(IDS, { magic: 20240801, version: 7 }) },
    "wrong-width",
    /16-bit ids/,
  ],
])("%s is one finding", async ([, files, code, message], { work }) => {
  const { faults } = await validate(work, files, ...GPT2);
  expect(faults).toMatchObject([{ code, message: expect.stringMatching(message) }]);
});

test("copies, leaks, empty documents and lengths go by the index, with no separator", async ({ work }) => {
  const copied = [...PLAIN, ...PLAIN.slice(0, 100), ...Array(50).fill([])];
  const report = await validate(work, { ...megatron("val", PLAIN.slice(200)), ...datatrove("train", copied) }, ...GPT2);
  expect(report.codes).toEqual(["mixed-formats", "empty-documents", "duplicate-documents", "val-leak"]);
  expect(report.of("duplicate-documents")[0].message).toMatch(/^100 of the shard's 400 documents/);
  expect(report.of("empty-documents")[0].message).toMatch(/^50 of the shard's 450 documents/);
  expect(await work.json("show", "set", "--document", "549")).toMatchObject({ exit: 1, values: [] });
  const { length } = PLAIN[7];
  const { count } = await work.json("search", "set/train.ds", "--length", `${length}-${length}`);
  expect(count).toBe(copied.filter((ids) => ids.length === length).length);
});

test("documents cut to one length are a spike, and packed samples are not", async ({ work }) => {
  const cut = PLAIN.map((ids, at) => (at % 2 ? ids : [...ids, ...ids, ...ids].slice(0, 64)));
  expect((await validate(work, megatron("a", cut))).codes).toEqual(["length-spike"]);
  const packed = await validate(work, megatron("a", chunks(DOCUMENTS.flat(), 65)));
  expect([packed.codes, packed.check("length-spike").status]).toEqual([["no-separators"], "skipped"]);
  const windows = chunks(joined(DOCUMENTS), 512);
  const pieces = windows.flatMap((ids) => {
    const ends = [...ids.keys()].filter((at) => ids[at] === SEPARATOR || at === 511);
    return ends.map((end, at) => ids.slice((ends[at - 1] ?? -1) + 1, end + 1));
  });
  expect((await validate(work, datatrove("000_merged", pieces))).of("index-mismatch")).toEqual([]);
});

test("numbers in names made by hand leave no gaps", async ({ work }) => {
  const files = { ...megatron("train_2019", ENDED), ...megatron("train_2023", OTHER) };
  expect((await validate(work, files)).faults).toEqual([]);
});

test("a guessed width shows its evidence and can be overridden, and noise is not ids", async ({ work }) => {
  const random = seeded(5);
  writeSet(work, { "train.bin": bare(IDS, Uint32Array), "val.bin": bare([5, 6], Uint32Array) });
  const guessed = await work.run("stats", "set");
  expect(guessed.stdout).toMatch(/raw, uint32/);
  expect(guessed.stderr).toMatch(/read as 32-bit, 100% of [\d,]+ sampled values.*--dtype/);
  expect(await work.json("stats", "set", "--dtype", "uint16")).toMatchObject({ tokens: 2 * IDS.length + 4 });
  const weights = Float32Array.from({ length: 9000 }, () => (random(2001) - 1000) / 30_000);
  const noise = bare(Array.from({ length: 9000 }, () => random(256) * 256 + random(256)));
  const report = await validate(work, { "a.bin": Buffer.from(weights.buffer), "b.bin": noise });
  expect(report.codes).toEqual(["not-a-shard", "not-a-shard"]);
  writeSet(work, { "dna.bin": bare(Array.from({ length: 9000 }, () => random(4))) });
  expect(await work.json("stats", "set")).toMatchObject({ dtype: "uint16", tokens: 9000 });
});

const unfit = ({ of }) => of("unfit-for-trainer").map(({ severity, message }) => `${severity}: ${message}`);
const step = ["--micro-batch", "2", "--seq-len", "100", "--world-size", "3"];

test("Megatron draws windows across documents, and reads only its own index", async ({ work }) => {
  const under = (files) => validate(work, files, "--trainer", "megatron", ...step);
  const report = await under(MEGATRON);
  const steps = Math.floor((IDS.length - 1) / 600);
  expect([unfit(report), report.trainer]).toMatchObject([
    [],
    { stepsPerEpoch: steps, unusedTokens: IDS.length - 600 * steps },
  ]);
  expect(unfit(await under(HEALTHY))).toEqual([expect.stringMatching(/^error: .*\.idx/)]);
  expect(unfit(await under(megatron("a", ENDED, { table: null })))).toEqual([expect.stringMatching(/^error: /)]);
  expect(unfit(await under({ ...MEGATRON, ...megatron("b", []) }))).toEqual([
    expect.stringMatching(/^error: .*no tokens/),
  ]);
  expect(unfit(await under(megatron("a", PLAIN)))).toEqual([expect.stringMatching(/^note: .*separator/)]);
});

test("nanotron cuts each file into windows, and takes its settings from the metadata", async ({ work }) => {
  const under = (files) => validate(work, files, "--trainer", "nanotron", ...step);
  const report = await under({ ...DATATROVE, ...datatrove("b", OTHER) });
  const sizes = [ENDED, OTHER].map((documents) => documents.flat().length);
  const stepsPerEpoch = Math.floor((Math.floor(sizes[0] / 101) + Math.floor(sizes[1] / 101)) / 6);
  const unusedTokens = sizes[0] + sizes[1] - stepsPerEpoch * 6 * 101;
  expect([unfit(report), report.trainer]).toMatchObject([[], { stepsPerEpoch, unusedTokens }]);
  for (const [files, expected] of [
    [MEGATRON, /^error: .*\.ds/],
    [{ ...DATATROVE, "a.ds.metadata": `Unknown Tokenizer|2|2\n${IDS.length}\n` }, /^error: .*Unknown Tokenizer/],
    [without(DATATROVE, "a.ds.metadata"), /^warning: .*metadata/],
    [{ ...DATATROVE, ...datatrove("b", [OTHER[0].slice(-20)]) }, /^warning: .*20 tokens/],
    [{ ...DATATROVE, ...datatrove("b_val", OTHER) }, /^warning: .*train on/],
  ]) {
    expect(unfit(await under(files))).toEqual([expect.stringMatching(expected)]);
  }
});

test("nanoGPT's files need no --dtype", async ({ work }) => {
  const report = await validate(
    work,
    { "train.bin": bare(IDS), "val.bin": bare(OTHER.flat()) },
    "--trainer",
    "nanogpt",
  );
  expect(report).toMatchObject({ exit: 0, faults: [], trainer: { stepsPerEpoch: Math.floor(IDS.length / 12_288) } });
});
