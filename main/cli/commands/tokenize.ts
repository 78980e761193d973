import { type Command, Option } from "commander";
import { tokenizeDefaults as defaults } from "../../contract/defaults.ts";
import type { InputFormat, SpecialText, TokenizeOptions, TokenizeReport } from "../../contract/index.ts";
import { byteSize, counted, exact } from "../../contract/wording.ts";
import { wholeNumber, withCommonFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { errorStyle, oneLine, print, printJson, style, table } from "../terminal.ts";

const INPUT_FORMATS: InputFormat[] = ["parquet", "jsonl", "text"];
const SPECIAL_TEXTS: SpecialText[] = ["plain", "parse"];
const MOST_LISTED = 12;

type Flags = Partial<TokenizeOptions> & { out: string; json?: boolean };

export function tokenize(program: Command, session: Session): void {
  const command = program
    .command("tokenize")
    .description("turn Parquet, JSONL or plain text into llm.c shards")
    .argument("<input...>", "files, or folders to read recursively")
    .requiredOption("--out <dir>", "the folder for the shards")
    .option("--name <name>", "how the shards' names begin", defaults.name)
    .addOption(new Option("--format <format>", "the shard format").choices(["llmc"]).default("llmc"))
    .option("--tokenizer <source>", "gpt2, a tokenizer.json or its folder", defaults.tokenizer)
    .option("--separator <token>", "the token or id before each document (default: the tokenizer's usual one)")
    .option("--shard-tokens <n>", "close a shard once it holds this many", wholeNumber(1), defaults.shardTokens)
    .option("--val-every <n>", "every nth document goes to validation; 0 for none", wholeNumber(0), defaults.valEvery)
    .addOption(
      new Option("--input-format <format>", "how to read the input (default: by content)").choices(INPUT_FORMATS),
    )
    .option("--text-field <name>", "the JSON field or Parquet column with the text; a.b if nested", defaults.textField)
    .option("--split-on <marker>", "what separates documents in plain text", defaults.splitOn)
    .addOption(
      new Option("--special-text <mode>", "a special token spelled out in a document stays text, or becomes its id")
        .choices(SPECIAL_TEXTS)
        .default(defaults.specialText),
    )
    .option("--overwrite", "replace earlier output, once the new output is whole");

  withCommonFlags(command, "corpus/ --out shards/ --name web").action(async (inputs: string[], flags: Flags) => {
    const report = await session.call("tokenize", { ...defaults, ...flags, inputs });
    for (const note of notes(report)) process.stderr.write(`${errorStyle("accent", "note:")} ${oneLine(note)}\n`);
    if (flags.json) printJson(report);
    else print(...summary(report));
  });
}

function notes({ notes, ignored }: TokenizeReport): string[] {
  const listed = ignored.slice(0, MOST_LISTED).map(({ file, reason }) => `Ignored ${file}: ${reason}.`);
  const unlisted = ignored.length - listed.length;
  return [...listed, ...(unlisted > 0 ? [`Ignored ${exact(unlisted)} more; --json lists them.`] : []), ...notes];
}

function summary(report: TokenizeReport): string[] {
  const { shards, tokenizer, separator } = report;
  const rows = shards.slice(0, MOST_LISTED).map((shard) => [oneLine(shard.file), counted(shard.tokens, "token")]);
  const skipped = report.skipped > 0 ? ` (${exact(report.skipped)} null or empty skipped)` : "";
  const speed = `${report.seconds.toFixed(2)} s, ${byteSize(report.inputBytes / report.seconds)}/s`;
  return [
    style("bold", `${counted(report.tokens, "token")} from ${counted(report.documents, "document")}${skipped}`),
    `${counted(shards.length, "shard")} in ${oneLine(report.out)}`,
    ...table("lr", rows),
    ...(shards.length > rows.length ? [`  and ${exact(shards.length - rows.length)} more`] : []),
    style(
      "dim",
      oneLine(
        `${tokenizer.name} (${tokenizer.path} path), separator ${separator.text} = ${separator.id}, ${report.dtype}; ${speed}`,
      ),
    ),
  ];
}
