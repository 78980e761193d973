import { type Command, Option } from "commander";
import { dropDefaults } from "../../contract/defaults.ts";
import type { CleanOptions, CleanPlan, Flag, OutputFormat } from "../../contract/index.ts";
import { benchmarkLine, cleaningLine } from "../../presentation/cleaning.ts";
import { counted, exact } from "../../presentation/wording.ts";
import { OUTPUT_FORMATS } from "../../presentation/writing.ts";
import { type FlaggingFlags, flagList, flagOptions, withFlaggingFlags } from "../flagging-flags.ts";
import { documentNumbers, once, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, style, table, tell } from "../terminal.ts";

interface CleanFlags extends FlaggingFlags {
  out: string;
  format?: OutputFormat;
  drop?: Flag[];
  dropMatch?: string;
  dropList?: string;
  dropDocuments?: number[];
  keepDocuments?: number[];
  dryRun?: boolean;
  resume: boolean;
}

const either = (pattern: string, earlier?: string): string =>
  earlier === undefined ? pattern : `(?:${earlier})|(?:${pattern})`;

export function clean(program: Command, session: Session): void {
  const command = program
    .command("clean")
    .description("write a new set without the documents that you choose")
    .argument("<path...>", "shards, or folders of them")
    .requiredOption("--out <dir>", "the folder for the new set")
    .option(
      "--drop <flags>",
      `drop documents with any of these flags, or none (default: ${dropDefaults.flags})`,
      flagList,
    )
    .option("--drop-match <regex>", "also those whose text holds a match; may be repeated", either)
    .option(
      "--drop-list <file>",
      "also those that a file lists: a number on each line, or the JSONL of `documents`",
      once,
    )
    .option("--drop-documents <numbers>", "also these, such as 3,17", documentNumbers)
    .option("--keep-documents <numbers>", "keep these, whatever else says", documentNumbers)
    .addOption(new Option("--format <format>", "of the new set (default: the source's)").choices(OUTPUT_FORMATS))
    .option("--dry-run", "count what would be dropped, and write nothing")
    .option("--resume", "finish the cleaning that was interrupted in this folder", false)
    .option("--overwrite", "replace earlier output, once the new output is whole", false);
  withFlaggingFlags(command, { min: "also drop those under this length", max: "also drop those over this length" });

  withDatasetFlags(command, "shards/ --out clean/ --drop near-duplicate,leak,loop").action(
    async (paths: string[], flags: CleanFlags) => {
      const options = optionsOf((await session.open(paths, flags)).id, flags);
      const report = flags.dryRun ? null : await session.call("clean", options);
      const plan = report ?? (await session.call("clean_plan", options));
      tell("note", report?.notes ?? []);
      if (flags.json) return printJson(plan);
      const written =
        report &&
        `${counted(report.tokens, "token")} in ${counted(report.shards.length, "shard")} in ${oneLine(report.out)}`;
      print(...describe(plan), written ?? style("dim", "Nothing was written."));
    },
  );
}

function optionsOf(dataset: number, flags: CleanFlags): CleanOptions {
  const { out, format = null, overwrite, resume, minTokens = null, maxTokens = null } = flags;
  const {
    drop = dropDefaults.flags,
    dropMatch = null,
    dropList = null,
    dropDocuments = [],
    keepDocuments = [],
  } = flags;
  const rules = {
    flags: drop,
    pattern: dropMatch,
    minTokens,
    maxTokens,
    list: dropList,
    documents: dropDocuments,
    except: keepDocuments,
  };
  return { dataset, out, format, drop: rules, flagging: flagOptions(flags), overwrite, resume };
}

function describe(plan: CleanPlan): string[] {
  const rows = Object.entries(plan.removed).map(([reason, count]) => [
    reason,
    exact(count ?? 0),
    exact(plan.removedTokens[reason] ?? 0),
  ]);
  return [
    ...table("lrr", [["removed as", "documents", "tokens"], ...rows]),
    ...plan.benchmarks.map((benchmark) => oneLine(benchmarkLine(benchmark))),
    style("bold", cleaningLine(plan)),
  ];
}
