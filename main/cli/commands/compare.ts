import { type Command, Option } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { Comparison, DatasetInfo, DocumentComparison, ShardGroup } from "../../contract/index.ts";
import { counterpartLine, OVERLAP_LISTS, OVERLAP_TITLES } from "../../presentation/overlap.ts";
import { splitsOf } from "../../presentation/splits.ts";
import { comparisonTable, MAX_ROWS } from "../../presentation/tables.ts";
import { finePercent, sideIds, sideWithMore, tokenizerCaveat, tokenName } from "../../presentation/token-wording.ts";
import { counted, exact } from "../../presentation/wording.ts";
import { csvFlag, type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printCsv, printJson, style, table, tell } from "../terminal.ts";

interface CompareFlags extends DatasetFlags {
  against?: string[];
  againstTokenizer?: string;
  top: number;
  csv?: boolean;
  documents?: boolean;
}

interface NamedSide {
  name: string;
  info: DatasetInfo;
  group: ShardGroup;
}

export function compare(program: Command, session: Session): void {
  const command = program
    .command("compare")
    .description("measure how the token frequencies of two sets differ, or which documents they share")
    .usage("[options] <a> [b] | <a...> --against <b...>")
    .argument("<path...>", "two shards or folders; with one, its train and validation shards are compared")
    .option("--against <path...>", "side B, when a side is made of several paths")
    .option(
      "--against-tokenizer <source>",
      "side B's tokenizer (default: the one that its files name, or else --tokenizer)",
    )
    .addOption(new Option("--documents", "count and list the documents in both, and in only one").conflicts("csv"))
    .option(
      "--top <n>",
      "how many to list: of the tokens that differ most, or of each kind of document",
      wholeNumber(0),
      20,
    )
    .addOption(csvFlag());

  withDatasetFlags(command, "web/ books/ --top 50").action(async (paths: string[], flags: CompareFlags) => {
    if (flags.top > MAX_ROWS) {
      const message = `At most ${exact(MAX_ROWS)} can be listed.`;
      throw new FailureError({ code: "over-limit", message, hint: "Give a smaller --top." });
    }
    const [a, b] = await openSides(session, paths, flags);
    // A full scan is cached, so the comparison does not have to scan again.
    for (const { group } of [a, b]) await session.call("stats", { dataset: group.dataset, top: 0 });
    const result = await session.call("compare", { a: a.group, b: b.group, top: flags.top });
    const caveat = tokenizerCaveat(result, a.info, b.info);
    if (caveat) tell("note", [caveat]);
    const differenceTable = comparisonTable(result);
    const documents =
      flags.documents && (await session.call("compare_documents", { a: a.group, b: b.group, top: flags.top }));
    if (flags.csv) printCsv(differenceTable);
    else if (flags.json) printJson({ a: a.name, b: b.name, ...result, differences: differenceTable.rows, documents });
    else if (documents) print(describeDocuments(a, b, documents).join("\n"));
    else print(describe(a, b, result).join("\n"));
  });
}

function wholeSide(paths: string[], info: DatasetInfo): NamedSide {
  return { name: paths.join(" "), info, group: { dataset: info.id, shards: [...info.shards.keys()] } };
}

/** `--tokenizer` is about side A. It reaches side B only if B's files name none. */
async function openSideB(session: Session, paths: string[], flags: CompareFlags): Promise<NamedSide> {
  // The separator is a token of side A's tokenizer, so it goes where that does.
  const { tokenizer, separator, againstTokenizer, ...shared } = flags;
  const own = await session.openAndWarn(paths, { ...shared, ...(againstTokenizer && { tokenizer: againstTokenizer }) });
  const asA = { ...shared, ...(tokenizer && { tokenizer }), ...(flags.documents && separator && { separator }) };
  if (tokenizer === undefined)
    return wholeSide(paths, own.tokenizer || !asA.separator ? own : await session.open(paths, asA));
  if (own.tokenizer && !own.tokenizerGuessed) return wholeSide(paths, own);
  tell("note", ["Side B names no tokenizer, so it is read with side A's. --against-tokenizer gives it another."]);
  return wholeSide(paths, await session.open(paths, asA));
}

async function openSides(session: Session, paths: string[], flags: CompareFlags): Promise<[NamedSide, NamedSide]> {
  const open = async (paths: string[]): Promise<NamedSide> => wholeSide(paths, await session.openAndWarn(paths, flags));
  if (flags.against) return [await open(paths), await openSideB(session, flags.against, flags)];
  if (paths.length > 2) {
    const message = `${paths.length} paths were given, and it is not clear which belong to each side.`;
    throw new FailureError({ code: "bad-option", message, hint: "Put --against before the paths of the second side." });
  }
  const first = await open(paths.slice(0, 1));
  if (paths.length === 2) return [first, await openSideB(session, paths.slice(1), flags)];
  if (flags.againstTokenizer) {
    const message = "--against-tokenizer is for a second set, and only one was given.";
    throw new FailureError({ code: "bad-option", message, hint: "Name the second set, or use --tokenizer." });
  }
  const { info } = first;
  const { train, val } = splitsOf(info.shards);
  if (train.tokens === 0 || val.tokens === 0) {
    const message = `${first.name} has no ${val.tokens === 0 ? "validation" : "train"} tokens to compare with.`;
    throw new FailureError({ code: "empty-input", message, hint: "Name a second shard or folder." });
  }
  return [
    { name: "train", info, group: { dataset: info.id, shards: train.shards } },
    { name: "validation", info, group: { dataset: info.id, shards: val.shards } },
  ];
}

function describeDocuments(a: NamedSide, b: NamedSide, result: DocumentComparison): string[] {
  // Within one set, the splits differ by choice.
  const kinds = OVERLAP_LISTS.filter((list) => list !== "moved" || a.info !== b.info);
  const listed = kinds.filter((list) => (list !== "both" || a.info === b.info) && result.lists[list].length > 0);
  const rows = (list: (typeof kinds)[number]): string[][] =>
    result.lists[list].map((row) => [
      String(row.document),
      exact(row.tokens),
      counterpartLine(list, row),
      oneLine(Array.from(row.start.trim()).slice(0, 60).join("")),
    ]);
  return [
    ...table("ll", [
      ["A", `${oneLine(a.name)}, ${counted(result.onlyA + result.both, "document")}`],
      ["B", `${oneLine(b.name)}, ${counted(result.onlyB + result.both, "document")}`],
      ...kinds.map((list) => [OVERLAP_TITLES[list], exact(result[list])]),
    ]),
    ...listed.flatMap((list) => [
      "",
      style("bold", OVERLAP_TITLES[list]),
      ...table("rrll", [["document", "tokens", "other side", "start"], ...rows(list)]),
    ]),
  ];
}

function describe(a: NamedSide, b: NamedSide, result: Comparison): string[] {
  const rows = comparisonTable(result).rows.map((row) => [
    sideIds(result, row),
    finePercent(row.shareA),
    finePercent(row.shareB),
    sideWithMore(row.shareA, row.shareB),
    tokenName(row),
  ]);
  return [
    ...table("ll", [
      ["A", `${oneLine(a.name)}, ${counted(result.tokensA, "token")}`],
      ["B", `${oneLine(b.name)}, ${counted(result.tokensB, "token")}`],
      ["Distance", `${result.distance.toFixed(4)} (Jensen-Shannon: 0 = identical, 1 = no overlap)`],
    ]),
    ...(rows.length > 0
      ? [
          "",
          ...table("rrrrl", [
            [result.tokenizers === "different" ? "id in A / B" : "id", "in A", "in B", "more", "token"],
            ...rows,
          ]),
        ]
      : []),
  ];
}
