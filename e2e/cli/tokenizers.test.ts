import { once } from "node:events";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished } from "vitest";
import { HELLO_WORLD, root, shard, test } from "./run.ts";

const VOCABULARY = JSON.stringify(["<UNK>", "<s>", "a", "ab", "abc", " ", "ż"]);
const COMMIT = "0123456789abcdef0123456789abcdef01234567";
const kept = (kind) => JSON.parse(readFileSync(join(root, `e2e/fixtures/tokenizers-v1/${kind}.json`), "utf8"));
const SENTENCEPIECE = Buffer.from(kept("sentencepiece").file, "base64");

/** A Hub on loopback with one private model, which sends large files on to another address as the real one does. */
async function startHub(work, files, refusals = []) {
  const requests = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push(url);
    const [, name] = url.match(/^\/(?:own\/model\/resolve\/[\w%]+|storage)\/(.+)$/) ?? [];
    if (refusals.length > 0) response.writeHead(...refusals.shift()).end("Try later.");
    else if (!name || headers.authorization !== "Bearer made-up") response.writeHead(401).end();
    else if (!(name in files)) response.writeHead(404).end();
    else if (url.startsWith("/storage")) response.end(files[name]);
    else response.writeHead(302, { location: `/storage/${name}`, "x-repo-commit": COMMIT }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  work.env = {
    HF_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    HF_HOME: work.path("hf"),
    HF_TOKEN: "made-up",
    HF_HUB_OFFLINE: "",
    no_proxy: "127.0.0.1",
  };
  return requests;
}

test("encode prints ids, and offsets in bytes", async ({ work }) => {
  work.write("a.txt", "Hello world");
  expect(await work.run("encode", "a.txt")).toEqual({ code: 0, stdout: `${HELLO_WORLD.join("\n")}\n`, stderr: "" });
  work.write("a.txt", "é world");
  expect((await work.run("encode", "a.txt", "--offsets")).stdout).toBe("2634\t0\n995\t2\n");
  work.write("a.txt", "");
  expect(await work.run("encode", "a.txt")).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("a greedy vocabulary takes any bytes, and reports what it does not know", async ({ work }) => {
  work.write("v.json", VOCABULARY);
  work.write("a.txt", Buffer.concat([Buffer.from("abcab 中"), Buffer.from([0xff]), Buffer.from("ża")]));
  expect(await work.run("encode", "a.txt", "--tokenizer", "v.json", "--offsets")).toEqual({
    code: 0,
    stdout: "4\t0\n3\t3\n5\t5\n0\t6\n0\t9\n6\t10\n2\t12\n",
    stderr: expect.stringContaining("2 of 7 tokens"),
  });
  const refused = await work.run("encode", "a.txt");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("not UTF-8 at byte 9") });
});

test("encode goes on across its pages", async ({ work }) => {
  work.write("a.txt", `Hello${" world".repeat(400_000)}`);
  const lines = (await work.run("encode", "a.txt", "--offsets")).stdout.trimEnd().split("\n").slice(1);
  expect([lines.length, lines.findIndex((line, index) => line !== `995\t${5 + 6 * index}`)]).toEqual([400_000, -1]);
});

test("encode refuses what is not plain text", async ({ work }) => {
  work.write("a.gz", gzipSync("Hello"));
  expect(await work.run("encode", "a.gz")).toMatchObject({ code: 2, stderr: expect.stringContaining("gzip") });
  expect(await work.run("encode", ".")).toMatchObject({ code: 2, stderr: expect.stringContaining("regular file") });
});

test.for([
  ["v.json", VOCABULARY, "<s>abc ż"],
  ["own.model", SENTENCEPIECE, "<s> abc ż"],
])("an output folder opens elsewhere without %s", async ([name, content, text], { work }) => {
  work.write(name, content);
  work.write("a.txt", "abc ż");
  await work.json("tokenize", "a.txt", "--out", "out", "--tokenizer", name);
  rmSync(work.path(name));
  renameSync(work.path("out"), work.path("moved"));
  expect(await work.json("show", "moved")).toMatchObject({ exit: 0, text });
});

test("a meta.pkl beside the shards decodes them, and checks that encode are skipped", async ({ work }) => {
  work.write("data/meta.pkl", Buffer.from("\x80\x04}\x8c\x04itos](\x8c\x01n\x8c\x01oes.", "latin1"));
  work.write("data/train.bin", shard([0, 1, 1, 0]));
  expect(await work.json("show", "data")).toMatchObject({ text: "noon" });
  const { checks } = await work.json("validate", "data");
  const mismatch = checks.find(({ code }) => code === "tokenizer-mismatch");
  expect([mismatch.status, JSON.stringify(mismatch)]).toEqual(["skipped", expect.stringContaining("only decode")]);
  work.write("a.txt", "no");
  const job = await work.run("tokenize", "a.txt", "--out", "out", "--tokenizer", "data/meta.pkl", "--separator", "0");
  expect(job).toMatchObject({ code: 2, stderr: expect.stringContaining("can only decode") });
});

test("a Hub name is downloaded once, into the usual cache, with its separator", async ({ work }) => {
  const files = { "tokenizer.model": SENTENCEPIECE, "tokenizer_config.json": '{"eos_token": "</s>"}' };
  const requests = await startHub(work, files);
  work.write("a.txt", "Hello");
  const tokenize = (out) => work.json("tokenize", "a.txt", "--out", out, "--tokenizer", "own/model");
  const report = { exit: 0, tokenizer: { name: "own/model" }, separator: { text: "</s>" } };
  expect(await tokenize("first")).toMatchObject(report);
  const model = work.path("hf/hub/models--own--model");
  expect(readFileSync(join(model, "refs/main"), "utf8")).toBe(COMMIT);
  expect(readFileSync(join(model, "snapshots", COMMIT, "tokenizer.model"))).toEqual(SENTENCEPIECE);

  requests.length = 0;
  expect(await tokenize("second")).toMatchObject(report);
  expect(requests).toEqual([]);
});

test("settings that the cache lacks are fetched at its commit, once, or else the job says so", async ({ work }) => {
  const requests = await startHub(work, { "tokenizer_config.json": '{"eos_token": "</s>"}' });
  work.write("hf/hub/models--own--model/refs/main", COMMIT);
  work.write(`hf/hub/models--own--model/snapshots/${COMMIT}/tokenizer.model`, SENTENCEPIECE);
  work.write("a.txt", "Hello");
  const job = ["tokenize", "a.txt", "--out", "o", "--overwrite", "--val-every", "0", "--tokenizer", "own/model"];
  const tokenize = (offline) => {
    work.env.HF_HUB_OFFLINE = offline;
    return work.json(...job);
  };
  expect(await tokenize("1")).toMatchObject({
    separator: { text: "<s>" },
    notes: [expect.stringMatching(/not in the cache/)],
  });
  expect(await tokenize("")).toMatchObject({ separator: { text: "</s>" }, notes: [] });
  expect(requests.filter((url) => !url.startsWith("/storage") && !url.includes(COMMIT))).toEqual([]);
  requests.length = 0;
  expect([(await tokenize("")).separator.text, requests]).toEqual(["</s>", []]);
});

test("offline, denied and empty Hub names each say so", async ({ work }) => {
  const requests = await startHub(work, {});
  work.write("a.txt", "Hello");
  const failure = async (name) => (await work.run("encode", "a.txt", "--tokenizer", name)).stderr;
  expect(await failure("own/model")).toMatch(/no such tokenizer, here or on the Hub/);
  expect(await failure("own/other")).toMatch(/set HF_TOKEN/);
  expect(existsSync(work.path("hf"))).toBe(false);

  requests.length = 0;
  expect(await failure("own/missing.json")).toMatch(/no such tokenizer/);
  Object.assign(work.env, { HF_HUB_OFFLINE: "1", TIKTOKEN_CACHE_DIR: work.path("tiktoken") });
  for (const name of ["own/model", "cl100k_base"]) expect(await failure(name)).toMatch(/HF_HUB_OFFLINE forbids/);
  expect(requests).toEqual([]);
});

test("a busy Hub is asked again, but not for longer than five minutes", async ({ work }) => {
  const refusals = [[429, { "retry-after": "0" }], [429, { ratelimit: '"resolvers";r=0;t=0' }], [503]];
  await startHub(work, { "tokenizer.model": SENTENCEPIECE }, refusals);
  work.write("a.txt", "Hello");
  expect(await work.run("encode", "a.txt", "--tokenizer", "own/model")).toMatchObject({ code: 0, stderr: "" });
  refusals.push([429, { "retry-after": "3600" }]);
  expect((await work.run("encode", "a.txt", "--tokenizer", "own/model@v2")).stderr).toContain("answered 429");
});

test("the Hub's variables and revisions mean what they do to huggingface_hub", async ({ work }) => {
  const requests = await startHub(work, { "tokenizer.model": SENTENCEPIECE });
  const home = { HOME: work.path("home"), USERPROFILE: work.path("home") };
  Object.assign(work.env, home, { HF_HOME: "~/$PART", PART: "hf", HF_TOKEN: "", HUGGING_FACE_HUB_TOKEN: "made-up" });
  work.write("a.txt", "Hello");
  const encode = () => work.run("encode", "a.txt", "--tokenizer", "own/model@refs/pr/1");
  expect(await encode()).toMatchObject({ code: 0 });
  expect(requests[0]).toBe("/own/model/resolve/refs%2Fpr%2F1/tokenizer.json");
  expect(readFileSync(work.path("home/hf/hub/models--own--model/refs/refs/pr/1"), "utf8")).toBe(COMMIT);
  work.env.HF_HUB_OFFLINE = "1";
  expect(await encode()).toMatchObject({ code: 0 });
  expect((await work.run("encode", "a.txt", "--tokenizer", "own/model@refs/../x")).stderr).toContain(
    "no such tokenizer",
  );
});

test("a task on a node with no cache and no network takes the tokenizer from the job's folder", async ({ work }) => {
  await startHub(work, { "tokenizer.model": SENTENCEPIECE, "tokenizer_config.json": '{"eos_token": "</s>"}' });
  work.write("a.txt", "One.<|endoftext|>Two.<|endoftext|>Three.<|endoftext|>Four.");
  const job = ["tokenize", "a.txt", "--tokenizer", "own/model", "--val-every", "0", "--out"];
  const { tokens } = await work.json(...job, "one");
  await work.json(...job, "out", "--task", "0/2");
  Object.assign(work.env, { HF_HOME: work.path("empty"), HF_HUB_OFFLINE: "1" });
  expect((await work.run(...job, "out", "--task", "1/2", "--separator", "<s>")).code).toBe(2);
  expect(await work.json(...job, "out", "--task", "1/2")).toMatchObject({ exit: 0 });
  expect(await work.json("merge", "out")).toMatchObject({
    tokens,
    separator: { text: "</s>" },
    tokenizer: { name: "own/model" },
  });
});
