import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { buildIfStale } from "./staleness.mjs";

let folder: string;

function write(name: string, content = ""): void {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
}

async function rebuilds(during?: () => void): Promise<boolean> {
  let built = false;
  const step = { inputs: [join(folder, "src")], outputs: [join(folder, "out")], stamp: join(folder, "stamp") };
  await buildIfStale(step, async () => {
    built = true;
    write("out");
    during?.();
  });
  return built;
}

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), "shardscope-stale-"));
  write("src/deep/a.rs");
  await rebuilds();
});
afterEach(() => rmSync(folder, { recursive: true }));

test.for<[string, () => void, boolean]>([
  ["nothing changes", () => {}, false],
  ["a test is added", () => write("src/a.test.ts"), false],
  ["cargo writes its output", () => write("src/target/a.rlib"), false],
  ["a source is edited", () => write("src/deep/a.rs", "edited"), true],
  ["a source is added", () => write("src/b.rs"), true],
  ["a source is deleted", () => rmSync(join(folder, "src/deep/a.rs")), true],
  ["the output is deleted", () => rmSync(join(folder, "out")), true],
])("when %s", async ([, change, expected]) => {
  change();
  expect(await rebuilds()).toBe(expected);
});

test("an edit made during a build is built next time", async () => {
  write("src/b.rs");
  await rebuilds(() => write("src/b.rs", "edited"));
  expect(await rebuilds()).toBe(true);
});

test("a failed build is tried again, even if its cause is undone", async () => {
  write("src/b.rs");
  await expect(rebuilds(() => expect.unreachable("compiler error"))).rejects.toThrow("compiler error");
  rmSync(join(folder, "src/b.rs"));
  expect(await rebuilds()).toBe(true);
});
