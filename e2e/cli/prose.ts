// Healthy documents to spoil: the sample corpus's words in seeded orders, tokenized by our own command.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sampleTexts } from "./oracle.ts";

const root = join(import.meta.dirname, "..", "..");
export const POLISH = join(root, "e2e", "fixtures", "polish_bpe_32k.json");

const WORDS = sampleTexts().flatMap((text) => text.match(/\b[a-z]{2,}\b/g) ?? []);

/** Whole numbers below a bound, the same ones for the same seed. */
export function seeded(seed: number): (bound: number) => number {
  let state = seed + 1;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

/** Each text's ids, without a separator. */
export function encode(texts: string[], tokenizer = "gpt2"): number[][] {
  const folder = mkdtempSync(join(tmpdir(), "shardscope-prose-"));
  try {
    writeFileSync(join(folder, "in.jsonl"), texts.map((text) => `${JSON.stringify({ text })}\n`).join(""));
    const job = ["tokenize", "in.jsonl", "--out", "out", "--val-every", "0", "--tokenizer", tokenizer];
    execFileSync(process.execPath, [join(root, "out/cli/shardscope.cjs"), ...job], { cwd: folder, stdio: "pipe" });
    const ids = new Uint16Array(Uint8Array.from(readFileSync(join(folder, "out/data_train_000000.bin"))).buffer, 1024);
    const documents: number[][] = [];
    for (const id of ids) {
      if (id === ids[0]) documents.push([]);
      else documents.at(-1)?.push(id);
    }
    return documents;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** All different, and of 40 to 160 words. */
export function prose(count: number, seed = 1): string[] {
  const below = seeded(seed);
  const words = () => Array.from({ length: 39 + below(121) }, () => WORDS[below(WORDS.length)]);
  return Array.from({ length: count }, () => `The ${words().join(" ")}.`);
}

export function joined(documents: number[][], separator = [50256]): number[] {
  return documents.flatMap((document) => [...separator, ...document]);
}
