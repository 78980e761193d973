import EventEmitter from "node:events";
import { type Command, Option } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { DocumentList, DocumentSort, Flag, Params } from "../../contract/index.ts";
import { benchmarkLine, DOCUMENT_SORTS, fallsByDefault, matchLine } from "../../presentation/cleaning.ts";
import { MAX_ROWS } from "../../presentation/tables.ts";
import { counted, exact, percent } from "../../presentation/wording.ts";
import { type FlaggingFlags, flagList, flagOptions, withFlaggingFlags } from "../flagging-flags.ts";
import { documentNumbers, numberRange, once, wholeNumber, withDatasetFlags } from "../flags.ts";
import { share } from "../numbers.ts";
import type { Session } from "../session.ts";
import { jsonForTerminal, oneLine, print, printJson, style, table, tell } from "../terminal.ts";

const START_CHARACTERS = 60;

interface DocumentsFlags extends FlaggingFlags {
  flag?: Flag[];
  match?: string;
  source?: string;
  range?: [number, number];
  numbers?: number[];
  sample?: number;
  seed: number;
  sort: DocumentSort;
  reverse?: boolean;
  limit: number;
  out?: string;
  ids: boolean;
}

type Query = Omit<Params<"documents">, "page">;

export function documents(program: Command, session: Session): void {
  const command = program
    .command("documents")
    .description("list or export documents by flag, length or regular expression")
    .argument("<path...>", "shards, or folders of them")
    .option("--flag <flags>", "only documents with any of these flags, such as duplicate,loop", flagList)
    .option("--match <regex>", "only documents whose text holds a match; (?i) ignores case", once)
    .option("--source <name>", "only those from this source of a mix, or this input file", once)
    .option("--range <first-last>", "only these numbers, from 0 over the whole set", numberRange)
    .option("--numbers <numbers>", "only these, such as 3,17", documentNumbers)
    .option("--sample <share>", "only a random share of them", share)
    .option("--seed <n>", "chooses the sample", wholeNumber(0), 0)
    .addOption(
      new Option("--sort <key>", "of those listed; tokens, flags and similarity fall, the others rise")
        .choices(DOCUMENT_SORTS)
        .default("document"),
    )
    .option("--reverse", "the opposite order")
    .option("--limit <n>", "how many to list; all are counted", wholeNumber(0), 20)
    .option("--out <file>", "write all of them with their text, as JSONL or .parquet; - is standard output")
    .option("--ids", "with --out, also their ids", false)
    .option("--overwrite", "replace the file that --out names", false);
  withFlaggingFlags(command, {
    min: "only documents of at least this length",
    max: "only documents of at most this length",
  });

  withDatasetFlags(command, "shards/ --flag near-duplicate,loop --out bad.jsonl").action(
    async (paths: string[], flags: DocumentsFlags) => {
      const { out, ids, overwrite, sort, limit } = flags;
      if (limit > MAX_ROWS) {
        const message = `At most ${exact(MAX_ROWS)} documents can be listed.`;
        throw new FailureError({ code: "over-limit", message, hint: "Write all of them with --out." });
      }
      const query = queryOf((await session.openAndWarn(paths, flags)).id, flags);
      if (out === "-") return printLines(session, query, ids);
      if (out !== undefined) await session.call("export_documents", { ...query, file: { out, ids, overwrite } });
      const page = { sort, descending: fallsByDefault(sort) !== Boolean(flags.reverse), offset: 0, limit };
      const list = await session.call("documents", { ...query, page });
      if (flags.json) printJson(list);
      else print(...describe(list, out));
    },
  );
}

function queryOf(dataset: number, flags: DocumentsFlags): Query {
  const { flag = [], match = null, minTokens = null, maxTokens = null, range = null, sample = null, seed } = flags;
  const filter = {
    flags: flag,
    pattern: match,
    source: flags.source ?? null,
    minTokens,
    maxTokens,
    range,
    numbers: flags.numbers ?? [],
    sample,
    seed,
  };
  if (flags.against && flag.length === 0)
    tell("note", ["All documents are listed. Add --flag near-duplicate for the copies alone."]);
  return { dataset, check: flag.length > 0 ? flag : null, flagging: flagOptions(flags), filter };
}

async function printLines(session: Session, query: Query, ids: boolean): Promise<void> {
  for (let from: number | null = 0; from !== null; ) {
    const { lines, next }: { lines: string; next: number | null } = await session.call("document_lines", {
      ...query,
      from,
      ids,
    });
    if (!process.stdout.write(process.stdout.isTTY ? jsonForTerminal(lines) : lines))
      await EventEmitter.once(process.stdout, "drain");
    from = next;
  }
}

function describe({ documents, count, tokens, total, flagged, benchmarks }: DocumentList, out?: string): string[] {
  const rows = documents.map((row) => [
    String(row.document),
    exact(row.tokens),
    row.flags.join(","),
    matchLine(row),
    oneLine(Array.from(row.start.trim()).slice(0, START_CHARACTERS).join("")),
  ]);
  const more =
    rows.length < count ? ` The list has ${exact(rows.length)}; --limit lists more, and --out writes all.` : "";
  const summary = `${exact(count)} of ${counted(total, "document")} (${percent(count / Math.max(total, 1))}), ${counted(tokens, "token")}`;
  const counts = Object.entries(flagged).map(([flag, count]) => `${flag} ${exact(count)}`);
  return [
    ...(out === undefined && rows.length > 0
      ? table("rrlll", [["document", "tokens", "flags", "matches", "start"], ...rows])
      : []),
    style("bold", summary) + (out === undefined ? `.${more}` : `, written to ${oneLine(out)}.`),
    style("dim", `In the whole set: ${counts.join(", ")}.`),
    ...benchmarks.map((benchmark) => oneLine(benchmarkLine(benchmark))),
  ];
}
