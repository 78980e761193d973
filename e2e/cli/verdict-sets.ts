// Sets whose verdict takes more than a word, for the command's tests and the window's.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { datatrove } from "./format-files.ts";
import { npy } from "./tensor-files.ts";

/** The sample corpus as `tokenize --tokenizer EleutherAI/gpt-neox-20b --val-every 0` writes it. */
export const NEOX_SHARD = readFileSync(join(import.meta.dirname, "..", "fixtures", "neox", "sample_train_000000.bin"));
export const NEOX = "EleutherAI/gpt-neox-20b";
export const PROMPT_TOKENS = 10;

/** GPT-2 documents that end with the separator, and whose first tokens are left out of the loss. */
export function maskedFiles(documents: number[][]): Record<string, string | Buffer> {
  const ended = documents.map((ids) => [...ids, 50256]);
  const mask = ended.flatMap((ids) => ids.map((_, at) => Number(at >= PROMPT_TOKENS)));
  return { ...datatrove("chat", ended), "chat.ds.loss": Buffer.from(mask) };
}

/** Labels where ids belong: every fifth is -100. */
export function labelsFile(ids: number[]): Buffer {
  return npy(
    "<i4",
    [ids.length],
    Int32Array.from(ids, (id, at) => (at % 5 === 4 ? -100 : id)),
  );
}

export function floatsFile(): Buffer {
  return npy("<f4", [30, 40], new Float32Array(1200).fill(0.5).with(7, Number.NaN));
}
