// A healthy set of shards, and the verdict on a spoiled copy of it.
import { rmSync } from "node:fs";
import { encode, joined, prose } from "./prose.ts";
import { shard } from "./run.ts";

export const GPT2 = ["--tokenizer", "gpt2"];
export const WIDE = { magic: 20240801, version: 7, Type: Uint32Array };
export const VAL = "web_val_000000.bin";
export const train = (number) => `web_train_${String(number).padStart(6, "0")}.bin`;

export const TEXTS = prose(1000);
export const DOCUMENTS = encode(TEXTS);

/** By file name, the ids of 100 validation documents and of three train shards of 300. */
export function setOf(documents = DOCUMENTS, separator = undefined) {
  const parts = [0, 1, 2].map((number) => [train(number), documents.slice(100 + 300 * number, 400 + 300 * number)]);
  return Object.fromEntries(
    [[VAL, documents.slice(0, 100)], ...parts].map(([file, part]) => [file, joined(part, separator)]),
  );
}

export const HEALTHY = setOf();
/** The shard that `spoiled` replaces, and what it holds when healthy. */
export const VICTIM = train(1);
export const VICTIM_DOCUMENTS = DOCUMENTS.slice(400, 700);
export const VICTIM_IDS = HEALTHY[VICTIM];
export const spoiled = (content) => ({ ...HEALTHY, [VICTIM]: content });

export const repeated = (phrase, times) => Array.from({ length: times }, () => phrase).flat();

/** A file is ids for a 16-bit shard, or bytes. */
export function writeSet(work, files) {
  rmSync(work.path("set"), { recursive: true, force: true });
  for (const [file, content] of Object.entries(files)) {
    work.write(`set/${file}`, Array.isArray(content) ? shard(content) : content);
  }
}

/** The command's JSON, with its errors and warnings as `faults`, their `codes`, and look-ups by code. */
export async function validate(work, files, ...flags) {
  writeSet(work, files);
  const report = await work.json("validate", "set", ...flags);
  const faults = report.findings.filter(({ severity }) => severity !== "note");
  return {
    ...report,
    faults,
    codes: faults.map(({ code }) => code),
    of: (code) => report.findings.filter((finding) => finding.code === code),
    check: (code) => report.checks.find((check) => check.code === code),
  };
}
