// A Megatron set with one bad document, and the log of a run whose loss jumps at the step that reads most of it.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { DocumentReads } from "../../main/contract/index.ts";
import { megatronLog } from "./training-logs.ts";

export const BAD_TEXT = "Buy cheap lamps for your lighthouse today, only here and only now! ".repeat(20);
const SIZES = { microBatch: 2, seqLen: 256, worldSize: 4, gradAccum: 2 };

function shardscope(...args: string[]): string {
  const cli = join(import.meta.dirname, "..", "..", "out", "cli", "shardscope.cjs");
  return execFileSync(process.execPath, [cli, ...args, "--json"], { encoding: "utf8", stdio: "pipe" });
}

export function writeSpikedRun(folder: string, texts: string[]) {
  const [corpus, set, log] = [join(folder, "crawl.jsonl"), join(folder, "web"), join(folder, "train.log")];
  const document = Math.floor(texts.length / 3);
  const records = texts.toSpliced(document, 0, BAD_TEXT).map((text) => JSON.stringify({ text }));
  writeFileSync(corpus, records.join("\n"));
  const { tokens } = JSON.parse(
    shardscope("tokenize", corpus, "--out", set, "--name", "web", "--format", "megatron", "--val-every", "0"),
  );
  const steps = Math.floor((tokens - 1) / Object.values(SIZES).reduce((product, size) => product * size));
  const run = { ...SIZES, steps, files: ["/data/web/web_train_000000_text_document"] };
  writeFileSync(log, megatronLog(run));
  const { reads }: DocumentReads = JSON.parse(shardscope("batch", set, "--log", log, "--document", `${document}`));
  const step = reads.toSorted((a, b) => b.tokens - a.tokens)[0]?.step ?? 0;
  writeFileSync(log, megatronLog({ ...run, spikes: { [step]: 1.4, [step + 1]: 0.5, [step + 2]: 0.2 } }));
  return { set, log, document, step, steps, stepsWithIt: reads.map((read) => read.step) };
}
