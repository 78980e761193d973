import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { expect } from "vitest";
import { HELLO_WORLD, jsonl, root, SEPARATOR, shard, test } from "./run.ts";

test("writes llm.c shards and a manifest", async ({ work }) => {
  work.write("my corpus/ż.jsonl", jsonl(["Hello world", null, "", "Hello", "Hello world"]));
  const report = await work.json("tokenize", "my corpus", "--out", "out", "--name", "web", "--shard-tokens", "2");
  expect(report).toMatchObject({ exit: 0, documents: 3, tokens: 8, skipped: 2, tokenizer: { path: "tuned" } });
  const files = ["web_val_000000.bin", "web_train_000000.bin", "web_train_000001.bin"];
  expect(report.shards).toMatchObject([3, 2, 3].map((tokens, index) => ({ file: files[index], tokens })));
  expect(work.names("out")).toEqual([...files, "shardscope.json"].sort());

  const bytes = readFileSync(work.path("out/web_val_000000.bin"));
  expect(bytes).toEqual(shard([SEPARATOR, ...HELLO_WORLD]));
  const manifest = JSON.parse(readFileSync(work.path("out/shardscope.json"), "utf8"));
  expect(Number.parseInt(manifest.shards[0].crc32, 16)).toBe(crc32(bytes));
});

test("a lone document goes to train, and the job says so", async ({ work }) => {
  work.write("a.txt", "Hello world");
  const { code, stderr } = await work.run("tokenize", "a.txt", "--out", "out");
  expect([code, stderr]).toEqual([0, expect.stringContaining("no validation shard")]);
  expect(work.ids("out/data_train_000000.bin")).toEqual([SEPARATOR, ...HELLO_WORLD]);
});

test("text is split on the marker, which can be changed", async ({ work }) => {
  work.write("a.txt", "Hello<|endoftext|>Hello@@Hello");
  expect(await work.json("tokenize", "a.txt", "--out", "a")).toMatchObject({ documents: 2, spelledSpecials: 0 });
  const split = ["tokenize", "a.txt", "--split-on", "@@", "--val-every", "0"];
  expect(await work.json(...split, "--out", "plain")).toMatchObject({ documents: 2, spelledSpecials: 1 });
  expect(work.ids("plain/data_train_000000.bin").filter((id) => id === SEPARATOR)).toHaveLength(2);
  await work.json(...split, "--out", "parsed", "--special-text", "parse");
  expect(work.ids("parsed/data_train_000000.bin")).toEqual(Array(3).fill([SEPARATOR, 15496]).flat());
});

test("a vocabulary past 16 bits gets 32-bit shards", async ({ work }) => {
  const tokenizer = JSON.parse(readFileSync(join(root, "resources/tokenizers/gpt2/tokenizer.json"), "utf8"));
  tokenizer.model.vocab.Hello = 70_000;
  work.write("wide.json", JSON.stringify(tokenizer));
  work.write("a.txt", "Hello world");
  await work.json("tokenize", "a.txt", "--out", "out", "--tokenizer", "wide.json");
  const expected = shard([SEPARATOR, 70_000, 995], { magic: 20240801, version: 7, Type: Uint32Array });
  expect(readFileSync(work.path("out/data_train_000000.bin"))).toEqual(expected);
});

test("a moved folder opens with the tokenizer that made it", async ({ work }) => {
  work.write("pl.json", readFileSync(join(root, "e2e/fixtures/polish_bpe_32k.json")));
  work.write("a.txt", "Zażółć gęślą jaźń");
  await work.json("tokenize", "a.txt", "--out", "out", "--tokenizer", "pl.json");
  renameSync(work.path("pl.json"), work.path("gone"));
  renameSync(work.path("out"), work.path("moved"));
  expect((await work.json("show", "moved")).text).toBe("<|endoftext|>Zażółć gęślą jaźń");
  expect((await work.json("stats", "moved")).tokenizer).toBe("pl");
});

test("earlier output is replaced only with --overwrite", async ({ work }) => {
  work.write("a.txt", "Hello world");
  work.write("out/data_train_000007.bin", "precious");
  const refused = await work.run("tokenize", "a.txt", "--out", "out");
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringMatching(/output-exists.*--overwrite/s)]);
  expect(readdirSync(work.path("out"))).toEqual(["data_train_000007.bin"]);
  await work.json("tokenize", "a.txt", "--out", "out", "--overwrite");
  expect(work.names("out")).toEqual(["data_train_000000.bin", "shardscope.json"]);
});

test("output inside the corpus folder is not read as corpus", async ({ work }) => {
  work.write("corpus/a.txt", "Hello world");
  for (const out of ["corpus/out", "corpus/out", "corpus", "corpus"]) {
    expect(await work.json("tokenize", "corpus", "--out", out, "--overwrite")).toMatchObject({ documents: 1 });
  }
});

test.for([
  ["a missing file", "a.txt", null, [], /not-found.*a\.txt.*no such file/],
  ["an empty file", "a.txt", "", [], /empty-input.*a\.txt: the file is empty/],
  ["only empty documents", "a.jsonl", jsonl(["", null]), [], /empty-input.*2 records/],
  [
    "a broken line",
    "a.jsonl",
    `${jsonl(["a", "b"])}{"text": "c\n`,
    [],
    /bad-record.*a\.jsonl, line 3: .*not valid JSON/,
  ],
  ["a missing field", "a.jsonl", '{"id": "a", "body": "x"}', [], /missing-field.*"id" \(“a”\), "body".*--text-field/s],
  ["a field that is not text", "a.jsonl", '{"text": 5}', [], /line 1: the field "text" holds a number/],
  ["a JSON array of strings", "a.json", '["a"]', [], /not a JSON object/],
  ["Latin-1", "a.txt", Buffer.from("one\ncafé", "latin1"), [], /line 2: the text is not UTF-8 at byte 7.*--encoding/s],
  ["UTF-16 with no mark", "a.txt", Buffer.from("Hello world", "utf16le"), [], /UTF-16/],
  ["a row with too many cells", "a.csv", "id,text\n1,a,b\n", [], /line 2: the row has 3 cells/],
  ["an LFS pointer", "a.parquet", "version https://git-lfs.github.com/spec/v1\n", [], /LFS pointer.*git lfs pull/s],
  ["a shard", "a.bin", shard([1]), [], /a shard, not a corpus/],
  ["a missing tokenizer", "a.txt", "a", ["--tokenizer", "nope.json"], /no such tokenizer/],
  ["a file that is no tokenizer", "a.txt", "a", ["--tokenizer", "a.txt"], /bad-tokenizer/],
  ["an unknown separator", "a.txt", "a", ["--separator", "<eod>"], /no token "<eod>".*<\|endoftext\|>/s],
  ["a name with a path", "a.txt", "a", ["--name", "../x"], /bad-option/],
  ["a shard size of 0", "a.txt", "a", ["--shard-tokens", "0"], /bad-option.*whole number/],
  ["a shard size past the format", "a.txt", "a", ["--shard-tokens", "3e9"], /2,147,483,647/],
  ["an unknown flag", "a.txt", "a", ["--shards"], /unknown option.*tokenize --help/s],
])(
  "%s stops the job with a cause and a next step, and leaves nothing",
  async ([, name, content, flags, message], { work }) => {
    if (content !== null) work.write(name, content);
    const { code, stdout, stderr } = await work.run("tokenize", name, "--out", "out", ...flags);
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/^error\[[a-z-]+\] .+\n {2}.+\n$/);
    expect([code, stdout, existsSync(work.path("out"))]).toEqual([2, "", false]);
  },
);
