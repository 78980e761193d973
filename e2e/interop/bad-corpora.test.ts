import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cliFile } from "../../build/project.mjs";
import { python } from "./pipelines.ts";
import { run } from "./run.ts";

const scratch = mkdtempSync(join(tmpdir(), "shardscope-interop-"));

beforeAll(() => run([python(), join(import.meta.dirname, "make_bad_corpora.py"), scratch]).then(() => {}));
afterAll(() => rmSync(scratch, { recursive: true }));

const FIELDS = /"id" \(“c-0”\), "meta.turns" \(int64\), "messages\[\].role" \(“user”\), "messages\[\].content" \(“What/;

test.for([
  ["chat.parquet", FIELDS],
  ["chat.arrow", FIELDS],
  ["bomb.parquet", /decompresses to over 1 GiB/],
  ["bomb.arrow", /decompresses to over 1 GiB/],
] as const)("%s is refused with the cause", async ([name, cause]) => {
  const out = join(scratch, `${name}.out`);
  await expect(run([process.execPath, cliFile, "tokenize", join(scratch, name), "--out", out])).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringMatching(cause),
  });
  expect(existsSync(out)).toBe(false);
});
