import { relative } from "node:path";
import { isatty } from "node:tty";
import { type Command, InvalidArgumentError, Option } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { Preview, TaskReport, TokenizeOptions } from "../../contract/index.ts";
import { pathWord, shellWord } from "../../presentation/command.ts";
import { byteSize, clock, counted, exact } from "../../presentation/wording.ts";
import { withCommonFlags } from "../flags.ts";
import { type JobFlags, jobOptions, withJobFlags } from "../job-flags.ts";
import { ignoredFiles, MAX_LISTED, printReport } from "../job-report.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, style, table, tell } from "../terminal.ts";

interface TaskShare {
  index: number;
  tasks: number;
}

type TokenizeFlags = JobFlags & { dryRun?: boolean; task?: TaskShare };

function share(text: string): TaskShare {
  const [, index, tasks] = /^(\d{1,9})\/(\d{1,9})$/.exec(text) ?? [];
  if (index !== undefined) return { index: Number(index), tasks: Number(tasks) };
  throw new InvalidArgumentError("It takes a task's number and the number of tasks, such as 0/8.");
}

export function tokenize(program: Command, session: Session): void {
  const task = new Option("--task <i/n>", "do only share i, from 0, of n; `merge` then joins them");
  const command = withJobFlags(program.command("tokenize"))
    .description("turn Parquet, Arrow, JSON, CSV or plain text into training shards")
    .option("--resume", "finish the job that was interrupted in this folder")
    .addOption(
      new Option("--append", "add the inputs to the set in --out, with its own options").conflicts("overwrite"),
    )
    .addOption(task.argParser(share).conflicts("dryRun"))
    .option("--dry-run", "write nothing: estimate tokens, disk and time from a sample");

  withCommonFlags(command, "corpus/ --out shards/ --name web").action(
    async (inputs: string[], flags: TokenizeFlags) => {
      const options = flags.append ? await appendOptions(session, command, inputs, flags) : jobOptions(inputs, flags);
      const warn = (warnings: string[]): void => tell("warning", warnings);
      if (flags.dryRun) return printEstimate(await session.call("preview", options), flags);
      if (flags.task) {
        const { index, tasks } = flags.task;
        const outcome = await session.call("tokenize_task", { array: { job: options, tasks }, index }, warn);
        const { report, ...taskState } = outcome;
        return printReport({ ...report, ...taskState }, flags, taskSummary(outcome, flags.task, flags.out));
      }
      if (inputs.includes("-") && !flags.resume) announcePipe();
      const report = await session.call("tokenize", options, warn);
      // With only one special token there is no choice to explain.
      const { specialTokens, separatorEvidence } = report.tokenizer;
      if (!options.append && options.separator === null && !options.bos && !options.eos && specialTokens.length > 1) {
        tell("note", [`The separator is ${report.separator.text}. ${separatorEvidence}`]);
      }
      printReport(report, flags);
    },
  );
}

/** The set's own options stand in for the defaults. The engine refuses a typed one that would change the set. */
async function appendOptions(
  session: Session,
  command: Command,
  inputs: string[],
  flags: TokenizeFlags,
): Promise<TokenizeOptions> {
  const typed = Object.entries(flags).filter(([name]) => command.getOptionValueSource(name) === "cli");
  return jobOptions(inputs, {
    ...(await session.call("append_options", { out: flags.out })),
    ...Object.fromEntries(typed),
  });
}

function announcePipe(): void {
  if (isatty(0)) {
    const hint = "Pipe a corpus into the command, or name its files.";
    throw new FailureError({ code: "bad-option", message: "Standard input is a terminal.", hint });
  }
  tell("note", ["This job reads a pipe, so it cannot be resumed."]);
}

function taskSummary({ report, alreadyDone, merged, unfinished }: TaskReport, share: TaskShare, out: string): string[] {
  const task = `Task ${share.index}/${share.tasks}`;
  if (merged) return [oneLine(`${task} has already finished, and ${out} is merged.`)];
  const made = `${counted(report.tokens, "token")} from ${counted(report.documents, "document")}`;
  const skipped = report.skipped > 0 ? ` (${exact(report.skipped)} skipped)` : "";
  const rest = unfinished.length > 0 ? `${counted(unfinished.length, "task")} to go. Then` : "That was the last. Now";
  return [
    style("bold", `${task} ${alreadyDone ? "has already finished" : "finished"}: ${made}${skipped}`),
    oneLine(`${rest} run: shardscope merge ${shellWord(pathWord(out))}`),
  ];
}

function printEstimate(preview: Preview, { json }: TokenizeFlags): void {
  if (preview.problem) throw new FailureError(preview.problem);
  tell("note", ignoredFiles(preview.ignored));
  tell("warning", preview.warnings);
  const { estimate, freeBytes, documents } = preview;
  if (estimate?.fromStartOnly)
    tell("note", ["Some files were sampled only at their start. If one is sorted, this is off."]);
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
          ["Time", `${clock(estimate.seconds)} at the sample's speed; the job is usually faster`],
        ]
      : []),
  ];
  if (json) printJson(preview);
  else print(...table("ll", rows), ...(preview.files > 1 ? ["", ...inputTable(preview, about)] : []));
}

function inputTable({ inputs, files }: Preview, about: string): string[] {
  const rows = inputs
    .slice(0, MAX_LISTED)
    .map(({ file, bytes, documents, tokens }) => [
      oneLine(relative("", file)),
      byteSize(bytes),
      about + counted(documents ?? 0, "document"),
      about + counted(tokens ?? 0, "token"),
    ]);
  return [...table("lrrr", rows), ...(files > rows.length ? [`  and ${exact(files - rows.length)} more`] : [])];
}
