// Flags that `documents` and `clean` share. `validate` takes those of benchmarks.

import { type Command, InvalidArgumentError } from "commander";
import { flagDefaults } from "../contract/defaults.ts";
import type { Flag, FlagOptions } from "../contract/index.ts";
import { FLAG_WORDING, FLAGS } from "../presentation/cleaning.ts";
import { another, type DatasetFlags } from "./flags.ts";
import { share, wholeNumber } from "./numbers.ts";
import { table } from "./terminal.ts";

export interface FlaggingFlags extends DatasetFlags {
  benchmark?: string[];
  against?: string[];
  similarity: number;
  textField: string;
  minTokens?: number;
  maxTokens?: number;
  overwrite: boolean;
}

/** A second use of the flag adds to the first. */
export function flagList(text: string, earlier: Flag[] = []): Flag[] {
  const names = text.split(",").map((name) => name.trim());
  if (text === "none") return earlier;
  if (names.every((name): name is Flag => Object.hasOwn(FLAG_WORDING, name))) return [...earlier, ...names];
  throw new InvalidArgumentError(`It takes any of ${FLAGS.join(", ")}, with commas between them.`);
}

export function withBenchmarkFlags(command: Command): Command {
  return command
    .option("--benchmark <file>", "a corpus file of test items to look for; may be repeated", another)
    .option("--text-field <name>", "the field of a benchmark that holds its items", flagDefaults.textField);
}

export function withFlaggingFlags(command: Command, lengths: { min: string; max: string }): Command {
  const meanings = table(
    "ll",
    FLAGS.map((flag) => [flag, FLAG_WORDING[flag].meaning]),
  );
  return withBenchmarkFlags(command)
    .option("--min-tokens <n>", `${lengths.min}, separator included`, wholeNumber(0))
    .option("--max-tokens <n>", lengths.max, wholeNumber(0))
    .option("--similarity <share>", "the least Jaccard similarity of a near copy", share, flagDefaults.similarity)
    .option("--against <path>", "another set, whose documents count as earlier ones; may be repeated", another)
    .addHelpText("after", `\nFlags of a document:\n${meanings.join("\n")}`);
}

export function flagOptions({ similarity, benchmark = [], textField, against = [] }: FlaggingFlags): FlagOptions {
  return { similarity, benchmarks: benchmark, textField, against };
}
