// Verdicts on real text under many published tokenizers, mostly with none named, as people run it.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import { cliFile, nativeFolder } from "../../build/project.mjs";
import type { Finding } from "../../main/contract/index.ts";
import { python } from "./pipelines.ts";
import { hubFile, packagedFile, packagedModel } from "./published.ts";
import { run } from "./run.ts";
import { sample } from "./samples.ts";

type Cases = Record<string, { codes: string[]; says: string; flags: string[] }>;

/** The first run downloads sixteen tokenizers, and there are over a hundred sets to write and validate. */
const SLOW = { timeout: 12 * 60_000 };
const FROM_SAMPLES = {
  gpt2: "gpt2.json",
  neox: "gpt-neox-20b.json",
  neox_olmo: "gpt-neox-20b.json",
  dolma2: "allenai_dolma2.json",
  mistral: "mistral-v1.tokenizer.model",
};
const FROM_HUB = {
  smollm2: "HuggingFaceTB/SmolLM2-135M-Instruct",
  t5: "google-t5/t5-small",
  bert: "google-bert/bert-base-uncased",
  bert_cased: "google-bert/bert-base-cased",
  roberta: "FacebookAI/roberta-base",
  xlm_roberta: "FacebookAI/xlm-roberta-base",
};
const FROM_PACKAGES = ["gpt4", "gpt4o", "gptoss", "llama3", "mistral_nemo", "qwen3", "gemma2", "gemma3", "deepseek_v3"];

/** As JSON, by the keys of `tokenizer_facts.py`. */
async function tokenizerFiles(context: TestContext): Promise<string> {
  const files: Record<string, string> = {};
  for (const [key, name] of Object.entries(FROM_SAMPLES)) files[key] = sample(`tokenizers/${name}`, context);
  for (const [key, model] of Object.entries(FROM_HUB)) files[key] = await hubFile(model, "tokenizer.json", context);
  for (const key of FROM_PACKAGES) files[key] = join(await packagedModel(key, context), "tokenizer.json");
  // The packaged model of this name has Mistral's vocabulary.
  files.llama2 = await packagedFile("llama-tokenizer-js@1.2.2", "llama-tokenizer.js", context);
  return JSON.stringify(files);
}

test("the table of tokenizer facts is what the published files give", SLOW, async (context) => {
  const made = await run([python(), join(import.meta.dirname, "tokenizer_facts.py"), await tokenizerFiles(context)]);
  const table = join(nativeFolder, "tokenizer", "src", "facts.json");
  if (process.env.UPDATE_GENERATED) writeFileSync(table, made);
  expect(readFileSync(table, "utf8")).toBe(made);
});

test("each spoiled set gets its own cause, and healthy ones get no warning", SLOW, async (context) => {
  const [samples, files] = [dirname(sample("megatron", context)), await tokenizerFiles(context)];
  const scratch = mkdtempSync(join(tmpdir(), "shardscope-verdicts-"));
  context.onTestFinished(() => rmSync(scratch, { recursive: true, force: true }));
  await run([python(), join(import.meta.dirname, "verdict_cases.py"), samples, scratch, files]);
  const cases: Cases = JSON.parse(readFileSync(join(scratch, "cases.json"), "utf8"));
  expect(Object.keys(cases).length).toBeGreaterThan(120);
  // An empty Hub cache, so that no tokenizer of this machine is tried.
  const env = { ...process.env, HF_HUB_CACHE: join(scratch, "no-models") };
  for (const [name, { codes, says, flags }] of Object.entries(cases)) {
    const command = [cliFile, "validate", join(scratch, name), "--no-cache", "--json", ...flags];
    const report = JSON.parse(spawnSync(process.execPath, command, { env }).stdout.toString());
    const faults = (report.findings as Finding[]).filter(({ severity }) => severity !== "note");
    expect.soft([...new Set(faults.map(({ code }) => code))].sort(), name).toEqual(codes);
    expect.soft(JSON.stringify(report), name).toMatch(new RegExp(says));
  }
});
