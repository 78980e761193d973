// The files that the pictures show: the benchmark corpus, and a published model.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureCorpus } from "../../e2e/bench/corpus.ts";
import { hubFile } from "../../e2e/interop/published.ts";
import { TaskFailure } from "../failure.mjs";
import { cliFile } from "../project.mjs";

/** The `source` that make_corpus.py gives each record. */
const PARTS = ["code", "english", "manuals", "multilingual", "polish"] as const;
export type Part = (typeof PARTS)[number];

export interface SplitCorpus {
  /** Has a JSONL file for each part. */
  folder: string;
  texts(part: Part): string[];
}

export async function splitCorpus(folder: string): Promise<SplitCorpus> {
  const lines = readFileSync((await ensureCorpus()).jsonl, "utf8")
    .trimEnd()
    .split("\n");
  const records = lines.map((line): { source: Part; text: string } => JSON.parse(line));
  const texts = (part: Part): string[] => records.filter(({ source }) => source === part).map(({ text }) => text);
  mkdirSync(folder);
  for (const part of PARTS) {
    const jsonl = texts(part).map((text) => `${JSON.stringify({ text })}\n`);
    writeFileSync(join(folder, `${part}.jsonl`), jsonl.join(""));
  }
  return { folder, texts };
}

/** Gives the folder of the part's own set, which is beside the corpus. */
export function tokenizePart({ folder }: SplitCorpus, part: Part): string {
  const [input, out] = [join(folder, `${part}.jsonl`), join(folder, "..", part)];
  execFileSync(process.execPath, [cliFile, "tokenize", input, "--out", out, "--val-share", "0.005"], { stdio: "pipe" });
  return out;
}

export function publishedFile(model: string, file: string): Promise<string> {
  return hubFile(model, file, {
    skip(reason) {
      throw new TaskFailure(`A picture ${reason}`);
    },
  });
}
