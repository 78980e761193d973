// One job as two commands, ours and the reference's. The interop tests and the benchmark share it.
import { join } from "node:path";
import { TaskFailure } from "../../build/failure.mjs";
import { cliFile, root } from "../../build/project.mjs";

export interface PipelineJob {
  input: string;
  /** A tokenizer.json. */
  tokenizer: string;
  /** Flags that both pipelines take. */
  flags?: string[];
}

export const GPT2 = join(root, "resources", "tokenizers", "gpt2", "tokenizer.json");
export const POLISH = join(root, "e2e", "fixtures", "polish_bpe_32k.json");

/** The interpreter that has the packages of requirements.txt. */
export function python(): string {
  const interpreter = process.env.SHARDSCOPE_PYTHON;
  if (interpreter) return interpreter;
  throw new TaskFailure("SHARDSCOPE_PYTHON is not set. Start this with `npm run test:interop` or `npm run bench`.");
}

export function ourCommand({ input, tokenizer, flags = [] }: PipelineJob, out: string): string[] {
  const name = tokenizer === GPT2 ? "gpt2" : tokenizer;
  return [process.execPath, cliFile, "tokenize", input, "--out", out, "--tokenizer", name, "--json", ...flags];
}

export function referenceCommand({ input, tokenizer, flags = [] }: PipelineJob, out: string): string[] {
  const script = join(root, "e2e", "interop", "reference_tokenize.py");
  return [python(), script, input, "--out", out, "--tokenizer", tokenizer, ...flags];
}
