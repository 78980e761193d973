// Nothing outside the served folders is read or written, however a path gets to the engine.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { convertDefaults, tokenizeDefaults } from "../../main/contract/defaults.ts";
import type { TokenizeOptions } from "../../main/contract/index.ts";
import { greetings, writeFile, writeJsonl, writeShard, writeWordTokenizer } from "../window/data.ts";
import { root } from "../window/launch.ts";
import { test as base, button, CLI, clickMenu, entry, expect, open, picker } from "./fixture.ts";
import { type Call, type RawClient, type RunJob, rawClient } from "./raw-client.ts";

const REFUSED = { ok: false, failure: { code: "not-served" } };
const opening = (path: string, tokenizer: string | null = null) =>
  ({ paths: [path], tokenizer, separator: null, threads: null, cache: true }) as const;
const job = (input: string, out: string, more = {}) => ({ ...tokenizeDefaults, inputs: [input], out, ...more });
const tokenize = (...args: string[]) => spawnSync(process.execPath, [CLI, "tokenize", ...args]).status;

function contents(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.map((it) => it.name + (it.isFile() ? readFileSync(join(it.parentPath, it.name), "hex") : "")).sort();
}

const test = base.extend<{
  outside: string;
  corpus: string;
  client: RawClient;
  call: Call;
  tokenizeJob(options: TokenizeOptions): ReturnType<RunJob>;
  exportJob(path: string, out: string): ReturnType<RunJob>;
}>({
  // Its name starts with the served folder's.
  outside: async ({ data }, use) => {
    const outside = `${data}-private`;
    writeShard(join(outside, "secret.bin"), greetings(2));
    writeJsonl(join(outside, "secret.jsonl"), [{ text: "classified" }]);
    writeWordTokenizer(join(outside, "model", "tokenizer.json"), ["classified"]);
    const before = contents(outside);
    await use(outside);
    expect(contents(outside)).toEqual(before);
  },
  corpus: ({ data }, use) => use(writeJsonl(join(data, "news.jsonl"), Array(4).fill({ text: "one two" }))),
  client: async ({ page, server }, use) => use(await rawClient(page, server)),
  call: ({ client }, use) => use(client.call),
  tokenizeJob: ({ client }, use) => use((options) => client.runJob({ method: "tokenize", options, datasets: [] })),
  exportJob: ({ client }, use) =>
    use((path, out) => {
      const options = { ...convertDefaults, format: "stream", out, overwrite: true } as const;
      const dataset = { name: "set", paths: [path], tokenizer: null, separator: null };
      return client.runJob({ method: "convert", options, datasets: [dataset] });
    }),
});

test("no call reads outside, by any spelling", async ({ call, data, outside, corpus, tokenizeJob, exportJob }) => {
  symlinkSync(outside, join(data, "away"));
  symlinkSync("away", join(data, "twice"));
  const ways = [outside, `${data}/../data-private`, "data-private", join(data, "away"), join(data, "twice")];
  for (const way of [...ways, `${data}/away/../data-private`, `${data}/absent/../away`]) {
    const [shard, text, tokenizer] = [`${way}/secret.bin`, `${way}/secret.jsonl`, `${way}/model/tokenizer.json`];
    const outcomes = [
      await call("list_folder", { path: way, filter: "" }),
      await call("identify", { paths: [way] }),
      await call("open", opening(shard)),
      await call("open", opening(`${way}/absent.bin`)),
      await call("open", opening(`${way}/*.bin`)),
      await exportJob(shard, join(data, "out")),
      await call("open_text", { path: text, tokenizer: "gpt2", specialText: "plain" }),
      await tokenizeJob(job(text, join(data, "out"))),
      await call("tokenizer", { source: tokenizer }),
      await call("tokenizer", { source: `${way}/model/` }),
      await tokenizeJob(job(corpus, join(data, "out"), { tokenizer })),
    ];
    expect(outcomes, way).toMatchObject(outcomes.map(() => REFUSED));
    expect(JSON.stringify(await call("preview", job(text, join(data, "out"))))).not.toContain("classified");
  }
});

test("a pattern or a walk does not pass through a link", async ({ call, data, scratch, outside }) => {
  writeShard(join(data, "set", "deep", "a_train_000000.bin"), greetings(1));
  symlinkSync(outside, join(data, "away"));
  for (const pattern of [`${data}/*/*.bin`, `${data}/away/*/../../data/set`, `${scratch}/*/secret.bin`]) {
    const outcome = await call("open", opening(pattern));
    expect(JSON.stringify(outcome).replaceAll(pattern, "")).not.toMatch(/secret|model/);
  }
  expect(await call("open", opening(`${data}/**/*.bin`))).toMatchObject({ value: { tokens: 100 } });
  // The answer does not tell whether a folder outside exists.
  for (const name of ["model", "absent"]) {
    expect(await call("open", opening(`${outside}/${name}/../../data/set`))).toMatchObject({ value: { tokens: 100 } });
  }
  expect(await call("open", opening(data))).toMatchObject(REFUSED);

  symlinkSync(join(outside, "secret.bin"), join(data, "set", "deep", "a_train_000001.bin"));
  const finding = { severity: "error", message: expect.stringContaining("outside the served folders") };
  expect(await call("open", opening(join(data, "set")))).toMatchObject({ value: { tokens: 100, findings: [finding] } });
});

test("links are followed within and between the served folders", async ({ page, serve, data, scratch }) => {
  const shard = writeShard(join(scratch, "more", "a.bin"), greetings(1));
  symlinkSync(shard, join(data, "linked.bin"));
  symlinkSync(data, join(scratch, "alias"));
  const { call } = await rawClient(page, await serve(["alias", "more", "--port", "0"]));
  expect(await call("open", opening(join(scratch, "alias")))).toMatchObject({ value: { tokens: 100, findings: [] } });
});

test("a served file does not bring its folder", async ({ page, serve, outside }) => {
  const { call } = await rawClient(page, await serve([join(outside, "secret.bin"), "--port", "0"]));
  expect(await call("open", opening(join(outside, "secret.bin")))).toMatchObject({ value: { findings: [] } });
  expect(await call("list_folder", { path: outside, filter: "" })).toMatchObject(REFUSED);
});

test("no job writes outside", async ({ data, outside, corpus, tokenizeJob, exportJob }) => {
  symlinkSync(outside, join(data, "away"));
  symlinkSync(join(outside, "new"), join(data, "dangling"));
  mkdirSync(join(data, "marked"));
  symlinkSync(join(outside, "new"), join(data, "marked", "shardscope.unfinished"));
  const shard = writeShard(join(data, "set", "a.bin"), greetings(1));
  for (const name of ["../data-private/new", "away", "away/new", "dangling", "dangling/new", "marked"]) {
    const out = `${data}/${name}`;
    expect(await tokenizeJob(job(corpus, out, { overwrite: true })), name).toMatchObject(REFUSED);
    expect(await exportJob(shard, out), name).toMatchObject(REFUSED);
  }

  // A link in the place of an output file is replaced, and not written through.
  mkdirSync(join(data, "out"));
  for (const name of ["data_train_000001.bin", "data_train_000000.bin", ".shardscope-partial-1"]) {
    symlinkSync(join(outside, "secret.bin"), join(data, "out", name));
  }
  expect(await tokenizeJob(job(corpus, join(data, "out"), { overwrite: true }))).toMatchObject({ ok: true });
});

test("a sidecar cannot lead outside", async ({ call, data, scratch, corpus }) => {
  const [out, elsewhere] = [join(data, "out"), join(scratch, "elsewhere")];
  const words = writeWordTokenizer(join(scratch, "words.json"), ["one", "two"]);
  expect(tokenize(corpus, "--out", out, "--tokenizer", words)).toBe(0);
  expect(await call("open", opening(out))).toMatchObject({ value: { tokenizer: { vocabSize: 4 } } });
  cpSync(out, elsewhere, { recursive: true });
  const linkOut = (name: string): void => {
    rmSync(join(out, name));
    symlinkSync(join(elsewhere, name), join(out, name));
  };

  linkOut("shardscope.sources");
  linkOut("shardscope.tokenizer.json");
  const opened = await call("open", opening(out));
  expect(opened).toMatchObject({ value: { tokenizer: null } });
  expect(await call("source", { dataset: opened.ok ? opened.value.id : -1, at: 0 })).toMatchObject({ ok: false });
  linkOut("shardscope.json");
  expect(JSON.stringify(await call("open", opening(out)))).toContain("a link leads outside the served folders");
});

test("a shard's metadata cannot name a tokenizer outside", async ({ call, data, outside }) => {
  const shard = writeFile(join(data, "set", "a.ds"), Buffer.from(Uint16Array.from([2, 2, 0]).buffer));
  writeFile(`${shard}.index`, Buffer.from(BigUint64Array.from([3n]).buffer));
  const tokenizerOf = async (named: string) => {
    writeFile(`${shard}.metadata`, `${named}|2\n3\n3 T`);
    const opened = await call("open", opening(shard));
    return opened.ok && opened.value.tokenizer?.vocabSize;
  };
  expect(await tokenizerOf(writeWordTokenizer(join(data, "model", "tokenizer.json"), ["one"]))).toBe(3);
  expect([undefined, 50257]).toContain(await tokenizerOf(join(outside, "model", "tokenizer.json")));
});

test("a journal cannot name a tokenizer or a file to replace outside", async ({ call, data, outside, tokenizeJob }) => {
  const good = `${JSON.stringify({ text: "classified ".repeat(40) })}\n`.repeat(6000);
  const [corpus, out] = [writeFile(join(data, "flawed.jsonl"), `${good}{"text": "cut\n`), join(data, "out")];
  expect(tokenize(corpus, "--out", out, "--tokenizer", join(outside, "model"), "--shard-tokens", "20000")).toBe(2);
  const left = await call("unfinished", { paths: [out] });
  if (!left.ok || !left.value) throw new Error("The job left no journal");
  expect(await tokenizeJob({ ...left.value.options, resume: true })).toMatchObject(REFUSED);

  const options = job(corpus, join(data, "second"), { shardTokens: 20000 });
  await tokenizeJob(job(writeJsonl(join(data, "earlier.jsonl"), [{ text: "Hello" }]), options.out));
  expect(await tokenizeJob({ ...options, overwrite: true })).toMatchObject({ failure: { code: "bad-record" } });
  const journal = join(options.out, "shardscope.unfinished");
  const replaces = `"replaces":[${JSON.stringify(join(outside, "secret.bin"))},"../../data-private/secret.jsonl",`;
  writeFile(journal, readFileSync(journal, "utf8").replace('"replaces":[', replaces));
  expect(readFileSync(journal, "utf8")).toContain(replaces);
  const resumed = await tokenizeJob({ ...options, resume: true, onBadRecord: "skip" });
  expect(resumed).toMatchObject({ failure: { code: "cannot-resume" } });
});

test("a file swapped for a link after it was opened is not read", async ({ call, data, scratch }) => {
  const opened = await call("open", opening(writeShard(join(data, "set", "a.bin"), greetings(1))));
  renameSync(join(data, "set"), join(scratch, "moved"));
  symlinkSync(join(scratch, "moved"), join(data, "set"));
  const outcome = await call("stats", { dataset: opened.ok ? opened.value.id : -1, top: 1 });
  expect(outcome).toMatchObject(REFUSED);
});

test("resources and caches work by name and not by path, and nothing is downloaded", async ({
  page,
  serve,
  data,
  scratch,
}) => {
  const asked: unknown[] = [];
  const hub = createServer(({ url }, response) => response.writeHead(404).end(void asked.push(url)));
  await once(hub.listen(0, "127.0.0.1"), "listening");
  const HF_ENDPOINT = `http://127.0.0.1:${(hub.address() as AddressInfo).port}`;
  const model = join(scratch, "huggingface", "hub", "models--lab--words");
  const words = Array.from({ length: 50 }, (_, index) => `word${index}`);
  const cached = writeWordTokenizer(join(model, "snapshots", "abc", "tokenizer.json"), words);
  writeFile(join(model, "refs", "main"), "abc");
  const { call } = await rawClient(page, await serve([data, "--port", "0"], { HF_ENDPOINT }));

  expect(await call("tokenizer", { source: "gpt2" })).toMatchObject({ value: { vocabSize: 50257 } });
  expect(await call("tokenizer", { source: "lab/words" })).toMatchObject({ value: { vocabSize: 52 } });
  for (const source of [cached, join(root, "resources", "tokenizers", "gpt2"), "lab/uncached", "lab/words@../../x"]) {
    expect(await call("tokenizer", { source }), source).toMatchObject(REFUSED);
  }
  hub.close();
  expect(asked).toEqual([]);

  const opened = await call("open", opening(writeShard(join(data, "a.bin"), greetings(1))));
  await call("stats", { dataset: opened.ok ? opened.value.id : -1, top: 1 });
  const scans = join(scratch, "cache", "shardscope", "scans");
  expect(await call("open", opening(join(scans, readdirSync(scans)[0] ?? "")))).toMatchObject(REFUSED);
});

test("the window says why", async ({ page, server, data, outside, corpus }) => {
  symlinkSync(outside, join(data, "away"));
  symlinkSync(outside, join(data, "shardscope-sample"));
  await page.goto(server.url);
  await button(page, "Try the sample corpus").click();
  await expect(page.getByRole("alert")).toContainText("needs a served folder that you can write to");

  await clickMenu(page, "File", "Open…");
  await expect(entry(page, "away")).toContainText("leads outside the served folders");
  await expect(button(page, "Up")).toBeDisabled();
  await page.keyboard.type(outside);
  await page.keyboard.press("Enter");
  await expect(picker(page).getByRole("alert")).toContainText("it is outside the served folders");
  await page.keyboard.press("Escape");

  await open(page, corpus.slice(data.length + 1));
  await page.getByLabel("Output folder", { exact: true }).fill(join(outside, "new"));
  await expect(page.getByRole("alert")).toContainText("it is outside the served folders");
  expect(existsSync(join(outside, "new"))).toBe(false);
});
