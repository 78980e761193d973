// Each family of tokenizers against the Python library that defines it, on multilingual text.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cliFile } from "../../build/project.mjs";
import { GPT2, python } from "./pipelines.ts";
import { hubFile, packagedModel } from "./published.ts";
import { sample } from "./samples.ts";
import { withRule } from "./splitting-rules.ts";

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));
const [corpus, joined] = [join(scratch, "mixed.jsonl"), join(scratch, "joined.txt")];
const LLMC_HEADER = 1024;

async function run(program: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, TIKTOKEN_CACHE_DIR: join(scratch, "tiktoken"), HF_HUB_OFFLINE: "1" };
  return (await promisify(execFile)(program, args, { env, maxBuffer: 1 << 28 })).stdout;
}

const shardscope = (...args: string[]): Promise<string> => run(process.execPath, cliFile, ...args);

function expectEqualIds(found: ArrayLike<number>, expected: number[]): void {
  const differs = expected.findIndex((id, index) => id !== found[index]);
  const from = Math.max(0, (differs < 0 ? expected.length : differs) - 4);
  expect(Array.from(found).slice(from, from + 12), `from token ${from}`).toEqual(expected.slice(from, from + 12));
}

/**
 * Compares the shards of many documents, and then one long document under the copy of the tokenizer that the output
 * folder keeps. Gives the path and the separator that were chosen.
 */
async function expectSameIds(tokenizer: string, reference: string[]): Promise<string> {
  const printed = await run(python(), join(import.meta.dirname, "reference_encode.py"), corpus, ...reference);
  const expected: { documents: number[][]; joined: number[] } = JSON.parse(printed);
  const out = join(mkdtempSync(join(scratch, "job-")), "out");
  const flags = ["--out", out, "--tokenizer", tokenizer, "--val-every", "0", "--json"];
  const report = JSON.parse(await shardscope("tokenize", corpus, ...flags));
  const { buffer } = new Uint8Array(readFileSync(join(out, "data_train_000000.bin")).subarray(LLMC_HEADER));
  const stored = report.dtype === "uint16" ? new Uint16Array(buffer) : new Uint32Array(buffer);
  expectEqualIds(
    stored,
    expected.documents.flatMap((ids) => [report.separator.id, ...ids]),
  );

  const lines = (await shardscope("encode", joined, "--tokenizer", out, "--offsets")).trimEnd().split("\n");
  const tokens = lines.map((line) => line.split("\t").map(Number));
  expectEqualIds(
    tokens.map(([id = -1]) => id),
    expected.joined,
  );
  expect(tokens.findIndex(([, offset = 0], index) => offset < (tokens[index - 1]?.[1] ?? 0))).toBe(-1);
  return `${report.tokenizer.path} ${report.separator.text}`;
}

beforeAll(async () => {
  await run(python(), join(import.meta.dirname, "make_inputs.py"), scratch, GPT2);
  const records = readFileSync(corpus, "utf8").split("\n");
  writeFileSync(joined, records.map((line) => JSON.parse(line).text ?? "").join(""));
});
afterAll(() => rmSync(scratch, { recursive: true }));

describe("tokenizers", () => {
  test.for([
    ["llama2", "tuned <s>"],
    ["llama3", "tuned <|begin_of_text|>"],
    ["qwen3", "tuned <|endoftext|>"],
    ["gemma3", "tuned <bos>"],
    ["deepseek_v3", "tuned <｜begin▁of▁sentence｜>"],
    ["gptoss", "tuned <|startoftext|>"],
  ] as const)("the model folder of %s", async ([family, choices], context) => {
    const folder = await packagedModel(family, context);
    expect(await expectSameIds(folder, ["tokenizers", join(folder, "tokenizer.json")])).toBe(choices);
  });

  test.for(["qwen35", "unknown"] as const)("the splitting rule %s", async (rule, context) => {
    const file = withRule(rule, await packagedModel("qwen3", context), scratch);
    expect(await expectSameIds(file, ["tokenizers", file])).toBe("tuned <|endoftext|>");
  });

  test.for([
    ["google-bert/bert-base-multilingual-cased", "general [SEP]"],
    ["google-t5/t5-small", "general </s>"],
    ["HuggingFaceTB/SmolLM2-135M-Instruct", "tuned <|endoftext|>"],
  ] as const)("%s", async ([model, choices], context) => {
    const file = await hubFile(model, "tokenizer.json", context);
    expect(await expectSameIds(file, ["tokenizers", file])).toBe(choices);
  });

  test.for([
    ["google-bert/bert-base-multilingual-cased", "cased"],
    ["google-bert/bert-base-uncased", "uncased"],
  ] as const)("the vocab.txt of %s", async ([model, casing], context) => {
    const file = await hubFile(model, "vocab.txt", context);
    expect(await expectSameIds(file, ["wordpiece", file, casing])).toBe("general [SEP]");
  });

  test("RoBERTa's vocab.json and merges.txt", async (context) => {
    const vocab = await hubFile("FacebookAI/roberta-base", "vocab.json", context);
    const merges = await hubFile("FacebookAI/roberta-base", "merges.txt", context);
    expect(await expectSameIds(vocab, ["merges", vocab, merges])).toBe("tuned <s>");
  });
});

describe("tiktoken", () => {
  test.for([
    ["r50k_base", null, 50256],
    ["p50k_base", null, 50256],
    ["cl100k_base", "llama3", 100256],
    ["o200k_base", "gptoss", 199998],
  ] as const)("%s", async ([name, family, ranks], context) => {
    const source = family ? join(await packagedModel(family, context), "tokenizer.json") : GPT2;
    expect(await expectSameIds(name, ["tiktoken", name, source, String(ranks)])).toBe("tuned <|endoftext|>");
  });
});

describe("sentencepiece", () => {
  test.for([
    ["mistral-v1.tokenizer.model", "tuned <s>"],
    ["fineweb_8192_bpe.model", "sentencepiece <s>"],
  ] as const)("%s", async ([name, choices], context) => {
    const model = sample(`tokenizers/${name}`, context);
    expect(await expectSameIds(model, ["sentencepiece", model])).toBe(choices);
  });

  test("T5's Unigram model", async (context) => {
    const model = await hubFile("google-t5/t5-small", "spiece.model", context);
    expect(await expectSameIds(model, ["sentencepiece", model])).toBe("sentencepiece </s>");
  });

  test("T5 loses every line break, whichever of its files is given", async (context) => {
    const lineBreaks = readFileSync(joined, "utf8").split("\n").length - 1;
    for (const name of ["spiece.model", "tokenizer.json"]) {
      const flags = ["--tokenizer", await hubFile("google-t5/t5-small", name, context), "--json"];
      const report = JSON.parse(await shardscope("tokenize", corpus, "--out", join(scratch, `t5-${name}`), ...flags));
      expect(report.lostText.lineBreaks, name).toBe(lineBreaks);
    }
  });

  const SYMBOLS = { user_defined_symbols: ["example.org", "ﬁ", "\n"] };
  const VERBATIM = { normalization_rule_name: "identity", remove_extra_whitespaces: false, add_dummy_prefix: false };
  test.for([
    { model_type: "bpe", ...SYMBOLS },
    { model_type: "bpe", ...VERBATIM, split_by_whitespace: false, byte_fallback: true },
    { model_type: "bpe", treat_whitespace_as_suffix: true },
    { model_type: "unigram", ...SYMBOLS, normalization_rule_name: "nmt_nfkc_cf", byte_fallback: true },
    { model_type: "unigram", ...VERBATIM },
  ])("a model trained with %j", async (options) => {
    const model = join(mkdtempSync(join(scratch, "model-")), "own.model");
    const path = "split_by_whitespace" in options ? "tuned" : "sentencepiece";
    expect(await expectSameIds(model, ["train", model, JSON.stringify(options)])).toBe(`${path} <s>`);
  });
});

describe("decoding only", () => {
  test("llm.c's table spells as GPT-2 does", async (context) => {
    const out = join(scratch, "gpt2-shards");
    await shardscope("tokenize", corpus, "--out", out);
    const shown = (tokenizer: string) =>
      shardscope("show", out, "--count", "20000", "--json", "--tokenizer", tokenizer);
    expect(await shown(sample("tokenizers/gpt2_tokenizer.bin", context))).toBe(await shown("gpt2"));
  });

  test("nanoGPT's meta.pkl gives back its text", async (context) => {
    const start = readFileSync(sample("nanogpt-char/train.bin", context)).subarray(0, 4000);
    const header = new Int32Array(LLMC_HEADER / 4);
    header.set([20240520, 1, start.length / 2]);
    const shard = join(scratch, "characters.bin");
    writeFileSync(shard, Buffer.concat([Buffer.from(header.buffer), start]));
    const flags = ["--count", "2000", "--json", "--tokenizer", sample("nanogpt-char/meta.pkl", context)];
    const { text } = JSON.parse(await shardscope("show", shard, ...flags));
    expect(text).toBe(readFileSync(sample("text/en_tinyshakespeare.txt", context), "utf8").slice(0, 2000));
  });
});
