// Flags that several commands share, and the parsing of their values.
import { type Command, InvalidArgumentError, Option } from "commander";
import { exact } from "../contract/wording.ts";

export interface DatasetFlags {
  tokenizer?: string;
  separator?: string;
  threads?: number;
  cache: boolean;
  json?: boolean;
}

/** Takes 100000000, 100_000_000, 100,000,000 and 1e8. */
export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    const spelled = /^(\d+|\d{1,3}([_,]\d{3})+|\d+(\.\d+)?e\d+)$/i.test(text);
    const value = spelled ? Number(text.replace(/[_,]/g, "")) : Number.NaN;
    if (Number.isSafeInteger(value) && value >= least) return value;
    throw new InvalidArgumentError(`It takes a whole number from ${exact(least)} up.`);
  };
}

export function csvFlag(): Option {
  return new Option("--csv", "print the table as CSV, safe to open in a spreadsheet").conflicts("json");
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
  return withCommonFlags(command, example);
}
