import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { proposeOutput } from "./output-folder.ts";

const home = mkdtempSync(join(tmpdir(), "shardscope-"));
afterAll(() => rmSync(home, { recursive: true }));

test.each([
  ["beside a file", ["news.jsonl"], "news-shards"],
  ["beside a folder", ["fineweb.v2"], "fineweb.v2-shards"],
  ["beside the folder of several files", ["web/a.txt", "web/b.txt"], "web-shards"],
  ["at home when the place cannot be written", ["absent/news.txt"], "news-shards"],
])("output goes %s", async (_, inputs, expected) => {
  const paths = inputs.map((input) => join(home, input));
  expect(await proposeOutput(paths, home)).toBe(join(home, expected));
});

test("nothing is proposed that lies inside an input", async () => {
  expect(await proposeOutput([join(home, "web", "a.txt"), home], home)).toBe("");
});
