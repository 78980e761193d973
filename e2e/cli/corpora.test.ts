// Corpora as people have them. Each must give the shards that the plainest form gives.
import { cpSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { jsonl, root, test } from "./run.ts";

const TEXTS = ["Café au lait.", "Second, with a comma.", 'A "quoted" one.'];
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const lines = (line) => `${TEXTS.map(line).join("\r\n")}\r\n`;
const checksums = ({ shards }) => shards.map((shard) => shard.crc32);

test.for([
  ["gzip with an upper-case name", "MÓJ PLIK.JSONL.GZ", gzipSync(jsonl(TEXTS)), []],
  ["gzip under a name that hides it", "data", gzipSync(jsonl(TEXTS)), []],
  [
    "a JSON array",
    "a.json",
    JSON.stringify(
      TEXTS.map((text) => ({ text })),
      null,
      2,
    ),
    [],
  ],
  ["a JSON array with no extension", "a", JSON.stringify(TEXTS.map((text) => ({ text }))), []],
  ["a nested field", "a.jsonl", lines((b) => JSON.stringify({ url: "u", a: { b } })), ["--text-field", "a.b"]],
  ["a field in another case", "a.jsonl", lines((text) => JSON.stringify({ url: "u", " Text": text })), [], /" Text"/],
  ["the only string field", "a.jsonl", lines((body) => JSON.stringify({ id: 1, body })), [], /"body"/],
  [
    "semicolons under a title",
    "a.csv",
    `\ufeffExport;\r\n;\r\nid;body\r\n${lines((text) => `1;${quoted(text)}`)}`,
    [],
    /"body"/,
  ],
  ["UTF-16 TSV", "a.tsv", Buffer.from(`\ufeffid\ttext\r\n${lines((text) => `1\t${text}`)}`, "utf16le"), []],
  ["Latin-1 lines", "a.txt", Buffer.from(lines(String), "latin1"), ["--encoding", "latin-1", "--split", "line"]],
  [
    "a space after each comma, and a line of spaces",
    "a.csv",
    `id, text\n  \n${lines((text) => `1, ${quoted(text)}`)}`,
    [],
  ],
  ["JSONL whose lines end in CR", "a.jsonl", jsonl(TEXTS).replaceAll("\n", "\r"), []],
  ["paragraphs", "a.txt", `\n${TEXTS.join("\n \n\n")}\n`, ["--split", "blank-line"]],
])("%s is read", async ([, name, content, flags, note], { work }) => {
  work.write("plain.jsonl", jsonl(TEXTS));
  work.write(name, content);
  const report = await work.json("tokenize", name, "--out", "out", ...flags);
  expect(checksums(report)).toEqual(checksums(await work.json("tokenize", "plain.jsonl", "--out", "plain")));
  expect(report.notes).toEqual(note ? [expect.stringMatching(note)] : []);
});

test("a pattern is expanded, and a folder's descriptions are listed as ignored", async ({ work }) => {
  for (const name of ["a/1.txt", "a/b/2.txt", "a/README.md", "a/_SUCCESS", "a/.hidden.txt"]) work.write(name, name);
  expect(await work.json("tokenize", "a/**/*.txt", "--out", "one")).toMatchObject({ documents: 2, ignored: [] });
  const { documents, ignored } = await work.json("tokenize", "a", "--out", "two");
  expect([documents, ignored.length]).toEqual([2, 3]);
});

test("--split file leaves a marker in the text", async ({ work }) => {
  work.write("a.txt", "one<|endoftext|>two");
  const report = await work.json("tokenize", "a.txt", "--out", "out", "--split", "file");
  expect(report).toMatchObject({ documents: 1, spelledSpecials: 1 });
});

test("bad records are skipped and listed on request, and every record is accounted for", async ({ work }) => {
  const records = ['{"text": "one"}', "{broken", "", '{"text": null}', '{"other": "x"}', '{"text": "half \\ud83d"}'];
  work.write("a.jsonl", [...records, `{"text": "deep", "x": ${"[".repeat(5000)}${"]".repeat(5000)}}`].join("\n"));
  const report = await work.json("tokenize", "a.jsonl", "--out", "out", "--on-bad-record", "skip");
  expect(report).toMatchObject({ exit: 0, records: 6, documents: 2, skipped: 4, badRecords: 3 });
  expect(report.bad).toMatchObject([
    { line: 2 },
    { line: 5 },
    { line: 7, cause: expect.stringContaining("200 levels") },
  ]);
  expect(readFileSync(work.path("out/shardscope.skipped.jsonl"), "utf8").trim().split("\n").map(JSON.parse)).toEqual(
    report.bad,
  );
  expect(report.notes).toContainEqual(expect.stringContaining("U+FFFD in 1 record"));
  expect((await work.json("show", "out", "--document", "1")).text).toBe("<|endoftext|>half \ufffd");
  expect(await work.json("source", "out", "--document", "1")).toMatchObject({
    file: work.path("a.jsonl"),
    unit: "line",
    line: 6,
  });
});

test("a seed gives one order, now and in every later release", async ({ work }) => {
  work.write("a.txt", "a\nb\nc\nd\ne\nf\ng\nh\n");
  const order = async (seed, threads) => {
    await work.json(
      "tokenize",
      "a.txt",
      "--split",
      "line",
      "--out",
      "out",
      "--overwrite",
      "--shuffle",
      seed,
      "--threads",
      threads,
    );
    return (await work.json("show", "out")).text.replaceAll("<|endoftext|>", "");
  };
  expect([await order("1", "1"), await order("1", "4")]).toEqual(["eghfabcd", "eghfabcd"]);
  expect(await order("2", "1")).not.toBe("eghfabcd");
});

test("a dry run estimates, and writes nothing", async ({ work }) => {
  work.write(
    "a.jsonl",
    jsonl(Array.from({ length: 60_000 }, (_, number) => `Document ${number * 7919} has a few more words in it.`)),
  );
  const { estimate, freeBytes } = await work.json("tokenize", "a.jsonl", "--out", "out", "--dry-run");
  expect([work.names("."), estimate.exact, freeBytes > 0]).toEqual([["a.jsonl"], false, true]);
  const { tokens } = await work.json("tokenize", "a.jsonl", "--out", "out");
  expect(Math.abs(estimate.tokens / tokens - 1)).toBeLessThan(0.1);
});

test("sources and an unfinished job in format version 1 still open", async ({ work }) => {
  const fixture = join(root, "e2e/fixtures/job-v1");
  expect(await work.json("source", join(fixture, "finished"), "--document", "2")).toMatchObject({ line: 5 });

  cpSync(fixture, work.folder, { recursive: true });
  const journal = readFileSync(work.path("unfinished/shardscope.unfinished"), "utf8");
  work.write("unfinished/shardscope.unfinished", journal.replaceAll("/tmp/job/corpus", work.path("corpus")));
  for (const name of ["a.jsonl", "b.jsonl"]) utimesSync(work.path(`corpus/${name}`), 1e9, 1e9);
  const job = [
    "tokenize",
    "corpus",
    "--out",
    "unfinished",
    "--shard-tokens",
    "5",
    "--on-bad-record",
    "skip",
    "--resume",
  ];
  const finished = JSON.parse(readFileSync(work.path("finished/shardscope.json"), "utf8"));
  expect((await work.json(...job)).shards).toEqual(finished.shards);
  expect((await work.json("validate", "unfinished")).exit).toBe(0);
});
