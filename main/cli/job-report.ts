// The report that a tokenize job, a task or a merge prints when it ends.
import type { IgnoredFile, TokenizeReport } from "../contract/index.ts";
import { appendLine } from "../presentation/job-wording.ts";
import { byteSize, counted, exact } from "../presentation/wording.ts";
import { oneLine, print, printJson, style, table, tell } from "./terminal.ts";

export const MAX_LISTED = 12;

export function ignoredFiles(ignored: IgnoredFile[]): string[] {
  const listed = ignored.slice(0, MAX_LISTED).map(({ file, reason }) => `Ignored ${file}: ${reason}.`);
  const unlisted = ignored.length - listed.length;
  return unlisted > 0 ? [...listed, `Ignored ${exact(unlisted)} more; --json lists them.`] : listed;
}

function timeTaken({ resumed, seconds }: TokenizeReport): string {
  return `${resumed ? ", resumed and finished" : ""} in ${seconds.toFixed(2)} s`;
}

function summary(report: TokenizeReport, time = timeTaken(report)): string[] {
  const { shards, tokenizer, separator, pairedToken: paired, badRecords } = report;
  const rows = shards.slice(0, MAX_LISTED).map((shard) => [oneLine(shard.file), counted(shard.tokens, "token")]);
  const reasons = `${exact(report.skipped - badRecords)} null or empty${badRecords > 0 ? ` and ${exact(badRecords)} bad` : ""}`;
  const skipped = report.skipped > 0 ? ` (${reasons} skipped)` : "";
  const [side, otherSide] = report.separatorTrails ? ["after", "before"] : ["before", "after"];
  const other = paired ? ` ${side} each document and ${paired.text} = ${paired.id} ${otherSide} it` : "";
  const method = `${tokenizer.name} (${tokenizer.path} path), separator ${separator.text} = ${separator.id}${other}, ${report.format}, ${report.dtype}`;
  return [
    style("bold", `${counted(report.tokens, "token")} from ${counted(report.documents, "document")}${skipped}`),
    `${counted(shards.length, "shard")} in ${oneLine(report.out)}`,
    ...table("lr", rows),
    ...(shards.length > rows.length ? [`  and ${exact(shards.length - rows.length)} more`] : []),
    ...(report.appended ? [appendLine(report.appended)] : []),
    style("dim", oneLine(`${method}; ${byteSize(report.inputBytes)}${time}`)),
  ];
}

/** `lines` stand in for the summary. */
export function printReport(report: TokenizeReport, { json }: { json?: boolean }, lines = summary(report)): void {
  const bad = report.bad.map(({ file, line, cause }) => `Skipped ${file}:${line}: ${cause}`);
  tell("note", [...ignoredFiles(report.ignored), ...bad.slice(0, MAX_LISTED), ...report.notes]);
  if (json) printJson(report);
  else print(...lines);
}

/** Without the time, which is the merge's and not that of tokenizing. */
export function printMerged<Report extends TokenizeReport>(report: Report, flags: { json?: boolean }): void {
  printReport(report, flags, summary(report, ""));
}
