// Qwen 3's vocabulary under splitting rules that no packaged tokenizer has.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const RULES = {
  qwen35: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  /** Qwen 3's with digits in pairs, which has no code of its own here. */
  unknown: String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
};

/** Writes the file into `folder`, and gives its path. */
export function withRule(rule: keyof typeof RULES, qwen3Folder: string, folder: string): string {
  const tokenizer = JSON.parse(readFileSync(join(qwen3Folder, "tokenizer.json"), "utf8"));
  tokenizer.pre_tokenizer.pretokenizers[0].pattern.Regex = RULES[rule];
  const file = join(folder, `${rule}.json`);
  writeFileSync(file, JSON.stringify(tokenizer));
  return file;
}
