import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { GPT2, ourCommand, type PipelineJob, POLISH, python, referenceCommand } from "./pipelines.ts";
import { run } from "./run.ts";
import { sample } from "./samples.ts";
import { firstDifference, shardNames } from "./shards.ts";

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
/** A file that make_inputs.py writes. */
const made = (name: string): string => join(scratch, name);

interface Variations {
  threads?: number[];
  /** The same documents, where the reference cannot read our input. */
  referenceInput?: string;
}

/** Gives what our last run printed and where it wrote. */
async function expectSameShards(job: PipelineJob, { threads = [2], referenceInput = job.input }: Variations = {}) {
  const folder = mkdtempSync(join(scratch, "job-"));
  const expected = join(folder, "reference");
  await run(referenceCommand({ ...job, input: referenceInput }, expected));
  let [out, printed] = ["", ""];
  for (const count of threads) {
    out = join(folder, `threads-${count}`);
    printed = await run([...ourCommand(job, out), "--threads", String(count)]);
    expect(firstDifference(out, expected), `with --threads ${count}`).toBeUndefined();
  }
  return { out, summary: JSON.parse(printed) as unknown };
}

function header(out: string): { magic: number; version: number } {
  const bytes = readFileSync(join(out, "data_train_000000.bin"));
  return { magic: bytes.readInt32LE(0), version: bytes.readInt32LE(4) };
}

const WIDE_HEADER = { magic: 20240801, version: 7 };

beforeAll(() => run([python(), join(import.meta.dirname, "make_inputs.py"), scratch, GPT2]));
afterAll(() => rmSync(scratch, { recursive: true }));

describe("inputs", () => {
  test.for([
    "snappy.parquet",
    "zstd.parquet",
    "gzip.parquet",
    "lz4.parquet",
    "brotli.parquet",
    "none.parquet",
    "dictionary.parquet",
    "large_string.parquet",
    "pages_v2.parquet",
    "delta.parquet",
    "null_group.parquet",
    "folder",
    "mixed.jsonl",
    "escaped.jsonl",
  ])("%s", async (name) => {
    await expectSameShards({ input: made(name), tokenizer: GPT2 }, { threads: [1, 3] });
  });

  test.for([
    "stream.arrow",
    "uncompressed.feather",
    "lz4.feather",
    "zstd.feather",
    "large.arrow",
    "view.arrow",
    "dictionary.arrow",
    "nested.arrow",
    "nested.parquet",
    "mixed.jsonl.zst",
    "array.json",
    "a.csv",
    "b.csv",
    "a.tsv",
  ])("%s, against the same rows as JSONL", async (name) => {
    await expectSameShards({ input: made(name), tokenizer: GPT2 }, { referenceInput: made("mixed.jsonl") });
  });

  test("plain text split on the marker", async () => {
    await expectSameShards({ input: made("marked.txt"), tokenizer: GPT2 }, { referenceInput: made("marked.jsonl") });
  });

  test("a document of several megabytes", async () => {
    await expectSameShards({ input: made("long.jsonl"), tokenizer: GPT2 }, { threads: [1, 4] });
  });

  test("a lone document goes to train", async () => {
    const { out, summary } = await expectSameShards({ input: made("one.jsonl"), tokenizer: GPT2 });
    expect(shardNames(out)).toEqual(["data_train_000000.bin"]);
    expect(summary).toMatchObject({ documents: 1, skipped: 2 });
  });

  test("the first of two documents goes to validation", async () => {
    const { out } = await expectSameShards({ input: made("two.jsonl"), tokenizer: GPT2 });
    expect(shardNames(out)).toEqual(["data_train_000000.bin", "data_val_000000.bin"]);
  });
});

describe("sharding", () => {
  test.for([
    "--shard-tokens 5000",
    "--shard-tokens 5000 --val-every 3",
    "--shard-tokens 20000 --val-every 0",
    "--shard-tokens 1 --val-every 7",
    "--val-every 1 --name web",
  ])("%s", async (flags) => {
    const job = { input: made("folder"), tokenizer: GPT2, flags: flags.split(" ") };
    await expectSameShards(job, { threads: [1, 2, 7] });
  });
});

describe.for(["plain", "parse"])("tokenizers, with --special-text %s", (mode) => {
  const check = (tokenizer: string, ...flags: string[]) =>
    expectSameShards(
      { input: made("mixed.jsonl"), tokenizer, flags: ["--special-text", mode, "--shard-tokens", "30000", ...flags] },
      { threads: [1, 3] },
    );

  test.for([
    ["GPT-2", GPT2],
    ["Polish BPE", POLISH],
    ["stored truncation and padding", made("truncating.json")],
    ["a prefix space", made("prefix_space.json")],
    ["WordPiece", made("wordpiece.json"), "--separator", "[SEP]"],
    ["Unigram", made("unigram.json"), "--separator", "</s>"],
  ] as [string, string, ...string[]][])("%s", async ([, tokenizer, ...flags]) => {
    await check(tokenizer, ...flags);
  });

  test("an added token past 16 bits", async () => {
    expect(header((await check(made("wide.json"))).out)).toEqual(WIDE_HEADER);
  });

  test("NeoX", async (context) => {
    await check(sample("tokenizers/gpt-neox-20b.json", context));
  });

  test("dolma2, in 32 bits", async (context) => {
    expect(header((await check(sample("tokenizers/allenai_dolma2.json", context))).out)).toEqual(WIDE_HEADER);
  });
});

test("GPT-2 gives 338,025 tokens for Tiny Shakespeare, after one separator", async (context) => {
  const input = sample("text/en_tinyshakespeare.txt", context);
  const referenceInput = made("shakespeare.jsonl");
  writeFileSync(referenceInput, JSON.stringify({ text: readFileSync(input, "utf8") }));
  const { summary } = await expectSameShards({ input, tokenizer: GPT2 }, { referenceInput });
  expect(summary).toMatchObject({ documents: 1, tokens: 338_025 + 1 });
});
