// Qwen 3's vocabulary under Qwen 3.5's splitting rule, which no packaged tokenizer has.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const RULE = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** Writes the file into `folder`, and gives its path. */
export function withQwen35Rule(qwen3Folder: string, folder: string): string {
  const tokenizer = JSON.parse(readFileSync(join(qwen3Folder, "tokenizer.json"), "utf8"));
  tokenizer.pre_tokenizer.pretokenizers[0].pattern.Regex = RULE;
  const file = join(folder, "qwen35.json");
  writeFileSync(file, JSON.stringify(tokenizer));
  return file;
}
