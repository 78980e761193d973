// The flags that say what a tokenizing job is to make.
import { type Command, Option } from "commander";
import { tokenizeDefaults as defaults } from "../contract/defaults.ts";
import type { InputFormat, OnBadRecord, Quoting, SpecialText, TextSplit, TokenizeOptions } from "../contract/index.ts";
import { OUTPUT_FORMATS } from "../presentation/writing.ts";
import { another } from "./flags.ts";
import { share, wholeNumber } from "./numbers.ts";

const INPUT_FORMATS: InputFormat[] = ["parquet", "arrow", "jsonl", "json", "csv", "text"];
const QUOTING: Quoting[] = ["standard", "none"];
const SPLITS: TextSplit[] = ["marker", "blank-line", "line", "file"];
const SPECIAL_TEXTS: SpecialText[] = ["plain", "parse"];
const ON_BAD_RECORD: OnBadRecord[] = ["stop", "skip"];

export type JobFlags = Partial<TokenizeOptions> & { out: string; valInput?: string[]; json?: boolean };

const choice = (flags: string, description: string, choices: string[], usual?: string): Option =>
  new Option(flags, description).choices(choices).default(usual);

export function withJobFlags(command: Command): Command {
  return command
    .argument("<input...>", "files, patterns, or folders to read recursively; - is standard input")
    .requiredOption("--out <dir>", "the folder for the shards")
    .option("--name <name>", "how the shards' names begin", defaults.name)
    .addOption(choice("--format <format>", "the shard format", OUTPUT_FORMATS, defaults.format))
    .option("--tokenizer <source>", "a name, a file or a model's folder", defaults.tokenizer)
    .option("--separator <token>", "the token or id between documents (default: the tokenizer's usual one)")
    .option("--bos", "start each document with BOS, in place of the format's own separator")
    .option("--eos", "end each document with EOS, likewise; with --bos, it gets both")
    .option("--shard-tokens <n>", "close a shard once it holds this many", wholeNumber(1), defaults.shardTokens)
    .option("--val-every <n>", "every nth document goes to validation; 0 for none", wholeNumber(0), defaults.valEvery)
    .addOption(
      new Option("--val-share <share>", "choose validation by a hash of the text, so that it stays; such as 0.005")
        .argParser(share)
        .conflicts("valEvery"),
    )
    .addOption(
      new Option("--val-input <path>", "a file or folder that is the validation split; may be repeated")
        .argParser(another)
        .conflicts("valEvery"),
    )
    .option("--shuffle <seed>", "shuffle the documents of the whole corpus", wholeNumber(0))
    .addOption(choice("--input-format <format>", "how to read the input (default: by content)", INPUT_FORMATS))
    .option("--encoding <name>", "of text with no byte-order mark (default: utf-8)")
    .option("--text-field <name>", "the field or column with the text; a.b if nested", defaults.textField)
    .addOption(choice("--quoting <rule>", "whether quotes enclose cells in CSV and TSV (default: by content)", QUOTING))
    .addOption(choice("--split <where>", "where a document ends in plain text", SPLITS, defaults.split))
    .option("--split-on <marker>", "the marker between documents in plain text", defaults.splitOn)
    .addOption(
      choice(
        "--special-text <mode>",
        "a spelled-out special token stays text, or becomes its id",
        SPECIAL_TEXTS,
        defaults.specialText,
      ),
    )
    .addOption(
      choice(
        "--on-bad-record <action>",
        "stop the job, or skip the record and list it",
        ON_BAD_RECORD,
        defaults.onBadRecord,
      ),
    )
    .option("--no-mmap", "read the inputs with positioned reads, for network file systems")
    .option("--overwrite", "replace earlier output, once the new output is whole");
}

export function jobOptions(inputs: string[], { valInput = [], ...flags }: JobFlags): TokenizeOptions {
  return { ...defaults, ...flags, inputs, valInputs: valInput };
}
