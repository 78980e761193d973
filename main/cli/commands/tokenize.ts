import { type Command, Option } from "commander";
import { tokenizeDefaults as defaults } from "../../contract/defaults.ts";
import type {
  IgnoredFile,
  InputFormat,
  OnBadRecord,
  Preview,
  SpecialText,
  TextSplit,
  TokenizeOptions,
  TokenizeReport,
} from "../../contract/index.ts";
import { byteSize, clock, counted, exact } from "../../contract/wording.ts";
import { OUTPUT_FORMATS } from "../../contract/writing.ts";
import { wholeNumber, withCommonFlags } from "../flags.ts";
import { type Session, Stopped } from "../session.ts";
import { errorStyle, oneLine, print, printJson, style, table } from "../terminal.ts";

const INPUT_FORMATS: InputFormat[] = ["parquet", "arrow", "jsonl", "json", "csv", "text"];
const SPLITS: TextSplit[] = ["marker", "blank-line", "line", "file"];
const SPECIAL_TEXTS: SpecialText[] = ["plain", "parse"];
const ON_BAD_RECORD: OnBadRecord[] = ["stop", "skip"];
const MOST_LISTED = 12;

type Flags = Partial<TokenizeOptions> & { out: string; json?: boolean; dryRun?: boolean };

const choice = (flags: string, description: string, choices: string[], usual?: string): Option =>
  new Option(flags, description).choices(choices).default(usual);

export function tokenize(program: Command, session: Session): void {
  const command = program
    .command("tokenize")
    .description("turn Parquet, Arrow, JSON, CSV or plain text into training shards")
    .argument("<input...>", "files, patterns, or folders to read recursively")
    .requiredOption("--out <dir>", "the folder for the shards")
    .option("--name <name>", "how the shards' names begin", defaults.name)
    .addOption(choice("--format <format>", "the shard format", OUTPUT_FORMATS, defaults.format))
    .option("--tokenizer <source>", "a name, a file or a model's folder", defaults.tokenizer)
    .option("--separator <token>", "the token or id between documents (default: the tokenizer's usual one)")
    .option("--shard-tokens <n>", "close a shard once it holds this many", wholeNumber(1), defaults.shardTokens)
    .option("--val-every <n>", "every nth document goes to validation; 0 for none", wholeNumber(0), defaults.valEvery)
    .option("--shuffle <seed>", "shuffle the documents of the whole corpus", wholeNumber(0))
    .addOption(choice("--input-format <format>", "how to read the input (default: by content)", INPUT_FORMATS))
    .option("--encoding <name>", "of text with no byte-order mark (default: utf-8)")
    .option("--text-field <name>", "the field or column with the text; a.b if nested", defaults.textField)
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
    .option("--resume", "finish the job that was interrupted in this folder")
    .option("--overwrite", "replace earlier output, once the new output is whole")
    .option("--dry-run", "write nothing: estimate tokens, disk and time from a sample");

  withCommonFlags(command, "corpus/ --out shards/ --name web").action(async (inputs: string[], flags: Flags) => {
    const options = { ...defaults, ...flags, inputs };
    if (flags.dryRun) return forecast(await session.call("preview", options), flags);
    const report = await session.call("tokenize", options, (warnings) => tell("warning", warnings));
    const bad = report.bad.map(({ file, line, cause }) => `Skipped ${file}:${line}: ${cause}`);
    // With only one special token there is no choice to explain.
    const { specialTokens, separatorEvidence } = report.tokenizer;
    if (options.separator === null && specialTokens.length > 1) {
      tell("note", [`The separator is ${report.separator.text}. ${separatorEvidence}`]);
    }
    tell("note", [...ignoredFiles(report.ignored), ...bad.slice(0, MOST_LISTED), ...report.notes]);
    if (flags.json) printJson(report);
    else print(...summary(report));
  });
}

function tell(severity: "warning" | "note", messages: string[]): void {
  const label = errorStyle(severity === "note" ? "accent" : "amber", `${severity}:`);
  for (const message of messages) process.stderr.write(`${label} ${oneLine(message)}\n`);
}

function ignoredFiles(ignored: IgnoredFile[]): string[] {
  const listed = ignored.slice(0, MOST_LISTED).map(({ file, reason }) => `Ignored ${file}: ${reason}.`);
  const unlisted = ignored.length - listed.length;
  return unlisted > 0 ? [...listed, `Ignored ${exact(unlisted)} more; --json lists them.`] : listed;
}

function forecast(preview: Preview, { json }: Flags): void {
  if (preview.problem) throw new Stopped(preview.problem);
  tell("note", ignoredFiles(preview.ignored));
  tell("warning", preview.warnings);
  const { estimate, freeBytes, documents } = preview;
  const about = estimate?.exact ? "" : "about ";
  const free = freeBytes === null ? "" : `, of ${byteSize(freeBytes)} free`;
  const opening = documents[0]?.tokens.pieces.slice(0, 24).map((piece) => piece.text) ?? [];
  const rows = [
    ["Input", `${counted(preview.files, "file")}, ${byteSize(preview.bytes)}, ${preview.formats.join(", ")}`],
    ["Starts", oneLine(opening.join("|"))],
    ...(estimate
      ? [
          ["Documents", about + exact(estimate.documents)],
          ["Tokens", about + exact(estimate.tokens)],
          ["Disk", `about ${byteSize(estimate.outputBytes)}${free}`],
          ["Time", `${clock(estimate.seconds)} at the speed of the sample, which a job usually beats`],
        ]
      : []),
  ];
  if (json) printJson(preview);
  else print(...table("ll", rows));
}

function summary(report: TokenizeReport): string[] {
  const { shards, tokenizer, separator, badRecords } = report;
  const rows = shards.slice(0, MOST_LISTED).map((shard) => [oneLine(shard.file), counted(shard.tokens, "token")]);
  const reasons = `${exact(report.skipped - badRecords)} null or empty${badRecords > 0 ? ` and ${exact(badRecords)} bad` : ""}`;
  const skipped = report.skipped > 0 ? ` (${reasons} skipped)` : "";
  const method = `${tokenizer.name} (${tokenizer.path} path), separator ${separator.text} = ${separator.id}, ${report.format}, ${report.dtype}`;
  return [
    style("bold", `${counted(report.tokens, "token")} from ${counted(report.documents, "document")}${skipped}`),
    `${counted(shards.length, "shard")} in ${oneLine(report.out)}`,
    ...table("lr", rows),
    ...(shards.length > rows.length ? [`  and ${exact(shards.length - rows.length)} more`] : []),
    style("dim", oneLine(`${method}; ${byteSize(report.inputBytes)} in ${report.seconds.toFixed(2)} s`)),
  ];
}
