import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { HELLO_WORLD, jsonl, root, SEPARATOR, shard, test } from "./run.ts";

const SAMPLE = join(root, "resources/sample/sample.jsonl");
const errors = ({ findings }) => findings.filter(({ severity }) => severity === "error");

test.for(["raw", "npy", "megatron", "datatrove", "safetensors"])(
  "%s shards validate, lead back to their lines, and convert to llm.c's bytes",
  async (format, { work }) => {
    const tokenize = (out, ...flags) => work.json("tokenize", SAMPLE, "--out", out, "--shard-tokens", "3000", ...flags);
    const [plain, made] = await Promise.all([tokenize("plain"), tokenize("made", "--format", format)]);
    expect(made).toMatchObject({ format, documents: 66, tokens: plain.tokens });
    expect(await work.json("stats", "made")).toMatchObject({ format, documents: 66, tokens: plain.tokens });
    expect(errors(await work.json("validate", "made"))).toEqual([]);
    expect(await work.json("source", "made", "--document", "65")).toMatchObject({ line: 66 });
    expect((await work.json("convert", "made", "--format", "llmc", "--out", "back")).shards).toEqual(plain.shards);
  },
);

test("a separator that trails is the end marker, and datatrove's metadata names the model's folder", async ({
  work,
}) => {
  const tokenizer = JSON.parse(readFileSync(join(root, "resources/tokenizers/gpt2/tokenizer.json"), "utf8"));
  const [special] = tokenizer.added_tokens;
  delete tokenizer.model.vocab[special.content];
  tokenizer.added_tokens = ["<s>", "</s>"].map((content, n) => ({ ...special, content, id: SEPARATOR + n }));
  work.write("model/tokenizer.json", JSON.stringify(tokenizer));
  work.write("a.jsonl", jsonl(["Hello world"]));
  for (const [format, values] of Object.entries({
    npy: [SEPARATOR, ...HELLO_WORLD],
    datatrove: [...HELLO_WORLD, SEPARATOR + 1],
  })) {
    await work.json("tokenize", "a.jsonl", "--tokenizer", "model", "--format", format, "--out", format);
    expect((await work.json("show", format)).values).toEqual(values);
  }
  await work.json("convert", "npy", "--format", "datatrove", "--out", "converted");
  for (const folder of ["datatrove", "converted"]) {
    const metadata = readFileSync(work.path(`${folder}/00000_data_train.ds.metadata`), "utf8");
    expect(metadata).toBe(`${work.path("model")}|2\n3\n3.00 T`);
  }
});

test("a document that llm.c cut between the splits is made whole, and the conversion says so", async ({ work }) => {
  const [hello, world] = HELLO_WORLD;
  work.write("in/web_val_000000.bin", shard([SEPARATOR, hello, SEPARATOR, hello]));
  work.write("in/web_train_000001.bin", shard([world, 13, SEPARATOR, world]));
  const { stderr } = await work.run("convert", "in", "--tokenizer", "gpt2", "--format", "raw", "--out", "out");
  expect(stderr).toContain("The separator <|endoftext|> now comes after each document.");
  expect(stderr).toContain("Its last 2 tokens moved from train to validation.");
  expect((await work.json("show", "out/val.bin")).values).toEqual([hello, SEPARATOR, hello, world, 13, SEPARATOR]);
  expect((await work.json("show", "out/train.bin")).values).toEqual([world, SEPARATOR]);
});

test("a type that the format or the ids do not allow is refused, and nothing is left", async ({ work }) => {
  work.write("a.bin", shard([1, 70_000, 2], { magic: 20240801, version: 7, Type: Uint32Array }));
  const convert = (...flags) => work.run("convert", "a.bin", "--out", "out", "--format", ...flags);
  for (const [flags, words] of [
    [["npy", "--out-dtype", "uint16"], "token 1 is 70,000, which does not fit uint16"],
    [["megatron", "--out-dtype", "uint32"], "Set --out-dtype to uint16 or int32."],
    [["stream", "--out-dtype", "int64"], "Leave out --out-dtype."],
  ]) {
    expect(await convert(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
    expect(existsSync(work.path("out"))).toBe(false);
  }
  expect((await convert("megatron")).code).toBe(0);
  expect(await work.json("stats", "out")).toMatchObject({ format: "megatron", dtype: "int32", tokens: 3 });
});
