import { type Command, Option } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { TokenKind, VocabularyPage, VocabularySort } from "../../contract/index.ts";
import { collectVocabulary, vocabularyTable } from "../../presentation/tables.ts";
import { finePercent, KIND_NAMES, tokenName } from "../../presentation/token-wording.ts";
import { counted, exact } from "../../presentation/wording.ts";
import { csvFlag, type DatasetFlags, numberRange, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { print, printCsv, printJson, style, table } from "../terminal.ts";

const READABLE_ROWS = 50;

interface VocabularyFlags extends DatasetFlags {
  filter?: string;
  kind?: TokenKind;
  ids?: [number, number];
  used?: boolean;
  unused?: boolean;
  sort: VocabularySort;
  reverse?: boolean;
  limit?: number;
  csv?: boolean;
}

export function vocabulary(program: Command, session: Session): void {
  const command = program
    .command("vocabulary")
    .description("list every id with its count, those that never occur too")
    .argument("<path...>", "shards, or folders of them")
    .option("--filter <text>", "only tokens that hold this text, in any case, or have this id")
    .addOption(new Option("--kind <kind>", "only tokens of this kind").choices(Object.keys(KIND_NAMES)))
    .option("--ids <first-last>", "only this range of ids", numberRange)
    .addOption(new Option("--used", "only ids that occur").conflicts("unused"))
    .option("--unused", "only ids that never occur")
    .addOption(
      new Option("--sort <by>", "count falls, the others rise").choices(["count", "id", "text"]).default("count"),
    )
    .option("--reverse", "the opposite order")
    .option("--limit <n>", `how many rows (default: ${READABLE_ROWS}; all with --csv or --json)`, wholeNumber(0))
    .addOption(csvFlag());

  withDatasetFlags(command, "shards/ --unused --csv > unused.csv").action(
    async (paths: string[], flags: VocabularyFlags) => {
      const { id: dataset, tokenizer } = await session.openAndWarn(paths, flags);
      if (!tokenizer && (flags.kind || flags.unused)) {
        const message = `${flags.kind ? "--kind" : "--unused"} needs a tokenizer, and none is known for these shards.`;
        throw new FailureError({ code: "bad-option", message, hint: "Name it with --tokenizer." });
      }
      await session.call("stats", { dataset, top: 0 });
      const query = {
        dataset,
        filter: flags.filter ?? "",
        kind: flags.kind ?? null,
        ids: flags.ids ?? null,
        occurs: flags.unused ? false : (flags.used ?? null),
        sort: flags.sort,
        descending: (flags.sort === "count") !== Boolean(flags.reverse),
      };
      const page = await collectVocabulary(
        (offset, limit) => session.call("vocabulary", { ...query, offset, limit }),
        flags.limit ?? (flags.csv || flags.json ? undefined : READABLE_ROWS),
      );
      if (flags.csv) printCsv(vocabularyTable(page));
      else if (flags.json) printJson({ total: page.total, tokens: page.tokens, rows: vocabularyTable(page).rows });
      else print(describe(page).join("\n"));
    },
  );
}

function describe(page: VocabularyPage): string[] {
  if (page.total === 0) return ["No token matches the filters."];
  const rows = vocabularyTable(page).rows.map((row) => [
    String(row.id),
    exact(row.count),
    finePercent(row.share),
    row.kind ?? "",
    tokenName(row),
  ]);
  const more = rows.length < page.total ? ` These are the first ${exact(rows.length)}; --limit lists more.` : "";
  return [
    ...table("rrrll", [["id", "count", "share", "kind", "token"], ...rows]),
    style("dim", `${counted(page.total, "id")}, counted over ${counted(page.tokens, "token")}.${more}`),
  ];
}
