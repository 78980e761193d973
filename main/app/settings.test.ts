import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { withLatest } from "../contract/recent.ts";
import { changeSettings, readSettings } from "./settings.ts";

const VERSION_1 = readFileSync(join(import.meta.dirname, "../../e2e/fixtures/settings-v1.json"), "utf8");
const scratch = mkdtempSync(join(tmpdir(), "shardscope-"));
afterAll(() => rmSync(scratch, { recursive: true }));

function holding(text: string): string {
  const file = join(mkdtempSync(join(scratch, "case-")), "settings.json");
  writeFileSync(file, text);
  return file;
}

const dataset = (name: string) => ({ name, paths: [`/data/${name}`], tokenizer: null, separator: null });
const open = (file: string, name: string) =>
  changeSettings(file, ({ recent }) => ({ recent: withLatest(recent, dataset(name)) }));

test("version 1 is read, and written back as it was", () => {
  const file = holding(VERSION_1);
  const { version: _, ...settings } = JSON.parse(VERSION_1);
  expect(readSettings(file)).toEqual(settings);
  open(file, "fineweb");
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(JSON.parse(VERSION_1));
  expect(readdirSync(join(file, ".."))).toEqual(["settings.json"]);
});

test("the ten latest datasets are kept, each once", () => {
  const file = holding(VERSION_1);
  for (const name of "abcdefghijkc") open(file, name);
  expect(readSettings(file).recent.map(({ name }) => name)).toEqual([..."ckjihgfedb"]);
});

test("a file that was cut short is set aside, and settings start afresh", () => {
  const cut = VERSION_1.slice(0, 120);
  const file = holding(cut);
  expect(open(file, "a")).toEqual({ window: null, recent: [dataset("a")] });
  expect(readFileSync(`${file}.damaged`, "utf8")).toBe(cut);
  expect(readSettings(file).recent).toEqual([dataset("a")]);
});

test("a damaged part costs only itself", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (damage) => {
      const file = holding(JSON.stringify({ version: 1, window: damage, recent: [damage, dataset("a")] }));
      expect(readSettings(file)).toEqual({ window: null, recent: [dataset("a")] });
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("the settings of a later release are not overwritten", () => {
  const later = '{"version":2,"recent":{}}';
  const file = holding(later);
  expect(open(file, "a").recent).toEqual([dataset("a")]);
  expect(readFileSync(file, "utf8")).toBe(later);
});
