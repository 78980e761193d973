// Real web text, tokenized by the reference library and spoiled in the ways that have spoiled training runs.
import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cliFile } from "../../build/project.mjs";
import type { Finding } from "../../main/contract/index.ts";
import { python } from "./pipelines.ts";
import { sample } from "./samples.ts";

type Cases = Record<string, { code: string | null; tokenizer: string }>;

test.for([1, 2, 3])("with seed %i, each fault gets its code and healthy sets get none", async (seed, context) => {
  const samples = dirname(sample("megatron", context));
  const scratch = mkdtempSync(join(tmpdir(), "shardscope-faults-"));
  context.onTestFinished(() => rmSync(scratch, { recursive: true, force: true }));
  await promisify(execFile)(python(), [join(import.meta.dirname, "make_faults.py"), samples, scratch, String(seed)]);
  const cases: Cases = JSON.parse(readFileSync(join(scratch, "cases.json"), "utf8"));
  expect(Object.keys(cases)).toHaveLength(24);
  for (const [name, { code, tokenizer }] of Object.entries(cases)) {
    const flags = ["--tokenizer", join(samples, "tokenizers", tokenizer), "--strict", "--no-cache", "--json"];
    const { status, stdout } = spawnSync(process.execPath, [cliFile, "validate", join(scratch, name), ...flags]);
    const findings: Finding[] = JSON.parse(stdout.toString()).findings;
    const codes = findings.filter(({ severity }) => severity !== "note").map((finding) => finding.code);
    expect.soft({ name, status, codes }).toEqual({ name, status: code ? 1 : 0, codes: code ? [code] : [] });
  }
});
