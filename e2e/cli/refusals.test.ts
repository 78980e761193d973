// Jobs that would mislabel data, spoil other data, or never end.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { encode, joined, POLISH, prose } from "./prose.ts";
import { jsonl, root, shard, test } from "./run.ts";

const TEXTS = prose(40);
const onLinux = test.runIf(process.platform === "linux");
const refusal = (pattern) => ({ code: 2, stdout: "", stderr: expect.stringMatching(pattern) });

async function tokenized(work, out, ...flags) {
  work.write("a.jsonl", jsonl(TEXTS));
  return work.json("tokenize", "a.jsonl", "--out", out, "--name", out, ...flags);
}

test.for(["megatron", "stream"])("converting to %s cannot change the tokenizer", async (format, { work }) => {
  await tokenized(work, "own");
  work.write("bare/train.bin", shard(joined(encode(TEXTS))));
  for (const set of ["own", "bare"]) {
    const convert = (tokenizer) =>
      work.run("convert", set, "--format", format, "--out", `${set}-2`, "--tokenizer", tokenizer);
    expect(await convert(POLISH)).toEqual(refusal(/These ids are gpt2's[\s\S]*--retokenize/));
    expect(existsSync(work.path(`${set}-2`))).toBe(false);
    expect((await convert(join(root, "resources/tokenizers/gpt2"))).code).toBe(0);
  }
});

test("converting can correct a wrong label", async ({ work }) => {
  await tokenized(work, "set", "--tokenizer", POLISH);
  const manifest = JSON.parse(readFileSync(work.path("set/shardscope.json"), "utf8"));
  const tokenizer = { name: "gpt2", builtIn: true, vocabSize: 50257, crc32: "0" };
  work.write("set/shardscope.json", JSON.stringify({ ...manifest, tokenizer }));
  await work.json("convert", "set", "--format", "npy", "--out", "mended", "--tokenizer", POLISH);
  expect((await work.json("show", "mended", "--document", "1")).text).toContain(TEXTS[1]);
});

test("sets of two tokenizers or two separators do not become one", async ({ work }) => {
  await tokenized(work, "a");
  await tokenized(work, "b", "--tokenizer", POLISH);
  await tokenized(work, "c", "--eos");
  await tokenized(work, "d");
  const convert = (...sets) => work.run("convert", ...sets, "--format", "llmc", "--out", "both");
  expect(await convert("a", "b")).toEqual(refusal(/tokenizer gpt2, and .* with polish/));
  expect(await convert("a", "c")).toEqual(refusal(/marks its documents as <\|endoftext\|>…, and/));
  for (const name of ["json", "tokenizer.json"]) rmSync(work.path(`b/shardscope.${name}`));
  expect(await convert("a", "b")).toEqual(refusal(/gpt2 fits a.a_.*does not fit b.b_/));
  expect((await convert("a", "d")).code).toBe(0);
});

test("sets with no manifest are told apart by their own ids", async ({ work }) => {
  const [ids, polish] = [encode(TEXTS), encode(TEXTS, POLISH)];
  const stream = joined(ids);
  work.write("before/train.bin", shard(stream));
  work.write("after/train.bin", shard([...stream.slice(1), 50256]));
  work.write("one/train.bin", shard(joined(polish, [1])));
  work.write("two/train.bin", shard(polish.flatMap((document) => [...document, 2])));
  // As llm.c cuts a stream: inside a document.
  work.write("cut/val/a.bin", shard(stream.slice(0, 1000)));
  work.write("cut/train/a.bin", shard(stream.slice(1000)));
  const convert = (...sets) => work.run("convert", ...sets, "--format", "megatron", "--out", "both");
  expect(await convert("before", "after")).toEqual(refusal(/after each document, and .* before each document/));
  expect(await convert("one", "two")).toEqual(refusal(/id 1 before each document, and .* id 2 after/));
  expect((await convert("cut")).code).toBe(0);
});

test.for(["web_train_000000.bin", "tokens.npy", "part.ds", "ids.jsonl", "old/a.bin"])(
  "no job takes over a folder that holds %s",
  async (name, { work }) => {
    await tokenized(work, "set");
    work.write(`o/${name}`, name.endsWith("jsonl") ? '{"input_ids": [1, 2]}\n' : shard([1, 2, 3]));
    const tokenize = ["tokenize", "a.jsonl", "--out", "o", "--overwrite"];
    const jobs = [tokenize, [...tokenize, "--dry-run"], [...tokenize, "--task", "0/2"]];
    for (const job of [...jobs, ["convert", "set", "--format", "raw", "--out", "o", "--overwrite"]]) {
      expect(await work.run(...job)).toEqual(refusal(`did not write.*"${name.replace("/", ".")}"`));
    }
    expect(work.names("o")).toEqual([name.split("/")[0]]);
  },
);

test("a folder may hold the corpus, notes and a job's own earlier output", async ({ work }) => {
  await tokenized(work, "o");
  work.write("o/notes.txt", "Notes");
  work.write("o/b.jsonl", jsonl(TEXTS));
  const again = await work.json("tokenize", "o/b.jsonl", "--out", "o", "--format", "npy", "--overwrite");
  expect(work.names("o").length).toBe(again.shards.length + 3);
});

onLinux("an input is never replaced, by whatever path it is given", async ({ work }) => {
  for (const name of ["train.bin", "shardscope.skipped.jsonl"]) {
    const out = `${name}-folder`;
    work.write(`${out}/${name}`, jsonl(TEXTS));
    symlinkSync(work.path(`${out}/${name}`), work.path(`${name}-link`));
    for (const input of [`${out}/${name}`, `${name}-link`]) {
      const job = await work.run("tokenize", input, "--out", `${out}/../${out}`, "--format", "raw", "--overwrite");
      expect(job).toEqual(refusal(/is an input, and the job's output would replace it/));
    }
    expect(readFileSync(work.path(`${out}/${name}`), "utf8")).toBe(jsonl(TEXTS));
  }
});

onLinux("a pipe named like one of our files is reported, and nothing waits for it", async ({ work }) => {
  work.write("a.txt", "Hello");
  for (const name of ["shardscope.json", "shardscope.unfinished", "shardscope.tokenizer.json"]) {
    await tokenized(work, name.slice(11), "--tokenizer", POLISH);
    const pipe = work.path(`${name.slice(11)}/${name}`);
    rmSync(pipe, { force: true });
    execFileSync("mkfifo", [pipe]);
  }
  expect((await work.json("validate", "json")).findings[0].message).toContain("it is a pipe or a device");
  expect(await work.run("tokenize", "a.txt", "--out", "unfinished", "--resume")).toEqual(refusal(/a pipe or a device/));
  expect((await work.json("validate", "tokenizer.json")).unverified).toContain("tokenizer-mismatch");
});

onLinux("a path that is not UTF-8 is named as the cause, and such a file in a folder is read", async ({ work }) => {
  mkdirSync(work.path("corpus"));
  writeFileSync(Buffer.concat([Buffer.from(work.path("corpus/caf")), Buffer.from("é.txt", "latin1")]), "Hello");
  // This is how Node hands such an argument to a program.
  expect(await work.run("tokenize", "corpus/caf\ufffd.txt", "--out", "o")).toEqual(refusal(/the path is not UTF-8/));
  expect(await work.run("tokenize", "corpus", "--out", "caf\ufffd/o")).toEqual(refusal(/the path is not UTF-8/));
  expect(await work.json("tokenize", "corpus", "--out", "o")).toMatchObject({ documents: 1 });
});

onLinux("a leading ~ is the home folder", async ({ work }) => {
  work.env = { HOME: work.path("home") };
  work.write("home/a.txt", "Hello");
  expect(await work.json("tokenize", "~/*.txt", "--out=~/shards")).toMatchObject({ out: work.path("home/shards") });
  expect([(await work.json("stats", "~/shards")).documents, existsSync(work.path("~"))]).toEqual([1, false]);
});

onLinux("running out of memory ends with one message and exit code 2", ({ work }) => {
  work.write("a.txt", "a.".repeat(7 << 20));
  work.write("vocab.txt", "[UNK]\n[SEP]\na\n##a\n.\n");
  const job = [process.execPath, join(root, "out/cli/shardscope.cjs"), "tokenize", "a.txt", "--out", "o"];
  const limited = ["-c", 'ulimit -d 600000; exec "$@"', "sh", ...job, "--tokenizer", "vocab.txt", "--threads", "1"];
  expect(() => execFileSync("sh", limited, { cwd: work.folder, stdio: "pipe", encoding: "utf8" })).toThrow(
    expect.objectContaining({ status: 2, stderr: expect.stringMatching(/^error\[out-of-memory\] .*\n {2}.*\n$/) }),
  );
});

test("a folder with no tokenizer, and an MDS shard as a corpus, say what they are", async ({ work }) => {
  work.write("mds/index.json", '{"shards": [], "version": 2}');
  work.write("mds/shard.00000.mds", Buffer.alloc(64));
  expect(await work.run("tokenize", "mds", "--out", "o")).toEqual(refusal(/this is an MDS shard, not a corpus/));
  const job = await work.run("tokenize", "mds", "--out", "o", "--tokenizer", "mds");
  expect(job).toEqual(refusal(/Looked for: .*tokenizer\.json, tokenizer\.model.*vocab\.txt/));
});
