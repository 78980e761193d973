// A job takes the right text, and says what it loses.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { prose } from "./prose.ts";
import { jsonl, test } from "./run.ts";

const TEXTS = prose(12);
const records = (record) => TEXTS.map((text, number) => `${JSON.stringify(record(text, number))}\n`).join("");
const rows = (row) => `${TEXTS.map(row).join("\n")}\n`;
const chat = (text) => [
  { role: "user", content: text },
  { role: "assistant", content: text },
];

test.for([
  [
    "an id beside a chat",
    "a.jsonl",
    records((text, n) => ({ id: `c-${n}`, messages: chat(text) })),
    /"id" \(“c-0”\), "messages\[\].role" \(“user”\), "messages\[\].content" \(“The .*…”\)[\s\S]*chat template/,
  ],
  [
    "a system prompt beside a chat",
    "a.jsonl",
    records((text, n) => ({ system: `Answer question ${n} kindly`, turns: [text] })),
    /"turns\[\]"/,
  ],
  [
    "a source beside ids",
    "a.jsonl",
    records(() => ({ source: "Common Crawl", input_ids: [5, 6] })),
    /"input_ids\[\]" \(5\)[\s\S]*hold ids already/,
  ],
  [
    "an address beside numbers",
    "a.jsonl",
    records((_, n) => ({ page: { url: `https://example.org/${n}` }, n })),
    /"page.url"/,
  ],
  ["a date beside numbers", "a.jsonl", records((_, n) => ({ at: `Mon Jan ${n} 10:00:00 2024`, n })), /"at"/],
  [
    "a title before the first text",
    "a.jsonl",
    records((title) => ({ title })).repeat(9) + records((text) => ({ title: "A", text })),
    /line 109: this record has a field "text"/,
  ],
  ["a record that was cut", "part-ab", jsonl(TEXTS).slice(30), /line 1: the record is not/],
  [
    "a column after another header",
    "a.csv",
    "id,text\n1,One\ntext,id\nTwo,2\n",
    /line 3: the header stands here again/,
  ],
  [
    "a label in a table with no header",
    "a.csv",
    rows((text, n) => `${n % 2 ? "pos" : "neg"},${text}`),
    /"column1" \(“neg”\), "column2" \(“The [\s\S]*not a header/,
  ],
  [
    "a kind that is called text",
    "a.csv",
    `id,kind,body\n${rows((text, n) => `${n},${n % 3 ? "text" : "code"},${text}`)}`,
    /"kind" \(“code”\), "body"/,
  ],
])("%s is not taken for the text", async ([, name, content, listing], { work }) => {
  work.write(name, content);
  const { code, stderr } = await work.run("tokenize", name, "--out", "o");
  expect([code, stderr]).toEqual([2, expect.stringMatching(listing)]);
});

test.for([
  ["a.csv", rows((text) => `pos,${text}`), ["--text-field", "column2"]],
  ["b.csv", `id,text\n${rows((text, n) => `${n === 5 ? "id,text\n" : ""}${n},${text}`)}`, []],
  ["a.tsv", rows((text, n) => `${text}\t${n}`), ["--text-field", "Column 1"]],
  ["a.jsonl", records((content, n) => ({ n, tags: ["web"], content })), []],
])("every document of %s is read", async ([name, content, flags], { work }) => {
  work.write(name, content);
  await work.json("tokenize", name, "--out", "o", "--val-every", "0", ...flags);
  const { text } = await work.json("show", "o", "--count", "9000");
  expect(text.split("<|endoftext|>").slice(1)).toEqual(TEXTS);
});

test("quotes that could swallow rows stop the job, and --quoting settles them", async ({ work }) => {
  work.write("a.tsv", 'id\ttext\n1\tOne\n2\t"Two\n3\tThree\n4\tFour"\n');
  const job = (...flags) => ["tokenize", "a.tsv", "--out", "o", "--overwrite", ...flags];
  expect((await work.run(...job())).stderr).toMatch(/line 3: a quote .* next 2 lines[\s\S]*--quoting none/);
  expect((await work.json(...job("--quoting", "none"))).documents).toBe(4);
  expect((await work.json(...job("--quoting", "standard"))).documents).toBe(2);
});

test("the manifest records a field that was taken unasked, and a lopsided split gets a note", async ({ work }) => {
  work.write(
    "a.jsonl",
    records((body, n) => ({ body: body.repeat(n === 0 ? 200 : 1) })),
  );
  const { notes } = await work.json("tokenize", "a.jsonl", "--out", "o");
  expect(notes).toEqual([expect.stringContaining('from "body"'), expect.stringMatching(/lopsided: validation got 9/)]);
  expect(JSON.parse(readFileSync(work.path("o/shardscope.json"), "utf8")).inputs).toMatchObject([{ field: "body" }]);
});

test("inputs named like a held-out split are named in the preview and at the end", async ({ work }) => {
  const names = ["train.jsonl", "latest.jsonl", "validation.jsonl", "test-00000-of-00001.jsonl", "dev/a.jsonl"];
  for (const name of names) work.write(`test/${name}`, jsonl(TEXTS));
  const job = ["tokenize", "test", "--out", "o", "--val-every", "10"];
  const warning = expect.stringMatching(/3 inputs .* "dev.a.jsonl", "test-00000-of-00001.jsonl", "validation.jsonl"/);
  expect((await work.json(...job, "--dry-run")).warnings).toEqual([warning]);
  expect((await work.json(...job)).notes).toEqual([warning]);
  expect((await work.json("tokenize", "test/train.jsonl", "--out", "p")).notes).toEqual([]);
});

test("lost text is counted alike in the preview, a job, its manifest and a merge", async ({ work }) => {
  const model = { type: "BPE", vocab: { a: 0, b: 1, " ": 2, "<s>": 3 }, merges: [] };
  work.write("t.json", JSON.stringify({ version: "1.0", added_tokens: [], model }));
  work.write("a.jsonl", jsonl(Array(10).fill("ab 12\nbaż")));
  const job = (out, ...flags) => work.json("tokenize", "a.jsonl", "--out", out, "--tokenizer", "t.json", ...flags);
  const warning = expect.stringContaining("drops 30 characters, such as '1' '2' 'ż', and 10 line breaks");
  const lostText = { lineBreaks: 10, characters: 30, examples: ["1", "2", "ż"] };
  expect((await job("o", "--dry-run")).warnings).toContainEqual(warning);
  expect(await job("o")).toMatchObject({ lostText, notes: expect.arrayContaining([warning]) });
  expect(JSON.parse(readFileSync(work.path("o/shardscope.json"), "utf8"))).toMatchObject({ lostText });
  for (const task of ["0/2", "1/2"]) await job("tasks", "--task", task);
  expect(await work.json("merge", "tasks")).toMatchObject({ lostText });
});

test("a dry run samples every input, and all through a sorted one", async ({ work }) => {
  const [long, short] = [prose(300).map((text) => text.repeat(30)), prose(12_000).map((text) => text.slice(0, 90))];
  work.write("a/books.jsonl", jsonl(long));
  work.write("b/posts.jsonl.gz", gzipSync(jsonl(short)));
  work.write("c/sorted.jsonl", jsonl([...long, ...short, ...short, ...short, ...short]));
  for (let number = 0; number < 60; number++) work.write(`d/${number}.jsonl`, jsonl(short.slice(0, 200)));
  const job = ["tokenize", "a", "b", "c", "d", "--out", "o"];
  const [{ estimate, inputs }, report] = [await work.json(...job, "--dry-run"), await work.json(...job)];
  for (const count of ["documents", "tokens"]) expect(Math.abs(estimate[count] / report[count] - 1)).toBeLessThan(0.15);
  expect(inputs.slice(0, 2).map(({ browsable }) => browsable)).toEqual([true, false]);
});
