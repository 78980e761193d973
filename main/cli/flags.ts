// Flags that several commands share.
import { type Command, InvalidArgumentError, Option } from "commander";
import { wholeNumber } from "./numbers.ts";
import { type ReadingFlags, withReadingFlags } from "./reading-flags.ts";

export { wholeNumber };

export interface DatasetFlags extends ReadingFlags {
  tokenizer?: string;
  separator?: string;
  threads?: number;
  cache: boolean;
  json?: boolean;
}

export function csvFlag(): Option {
  return new Option("--csv", "print the table as CSV, safe to open in a spreadsheet").conflicts("json");
}

/** For a flag that may be repeated. */
export const another = (path: string, earlier: string[] = []): string[] => [...earlier, path];

/** For a flag that looks as if it could be repeated, where the last one would silently win. */
export function once(text: string, earlier?: string): string {
  if (earlier === undefined) return text;
  throw new InvalidArgumentError("It can be given only once.");
}

/** Takes 3,17, and may be repeated. */
export function documentNumbers(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(",").map(wholeNumber(0))];
}

/** Takes 0-255, and 7 for 7-7. */
export function numberRange(text: string): [number, number] {
  const [first = 0, last = first, ...rest] = text.split("-").map(wholeNumber(0));
  if (rest.length > 0 || last < first) throw new InvalidArgumentError("It takes a rising range such as 0-255.");
  return [first, last];
}

export function withCommonFlags(command: Command, example: string): Command {
  return command
    .option("--threads <n>", "worker threads (default: all cores)", wholeNumber(1))
    .option("--json", "print the result as JSON")
    .addHelpText("after", `\nExample:\n  shardscope ${command.name()} ${example}`);
}

/** For the commands that read shards. */
export function withDatasetFlags(command: Command, example: string): Command {
  command
    .option("--tokenizer <source>", "gpt2, a file, a folder, a tiktoken or Hub name (default: the data's own)")
    .option("--separator <token>", "the token or id between documents (default: the data's own)")
    .option("--no-cache", "neither use nor keep cached statistics");
  return withReadingFlags(withCommonFlags(command, example));
}
