import type { Command } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { Comparison, DatasetInfo, ShardGroup } from "../../contract/index.ts";
import { splitsOf } from "../../presentation/splits.ts";
import { comparisonTable, MAX_ROWS } from "../../presentation/tables.ts";
import { finePercent, sideWithMore, tokenName } from "../../presentation/token-wording.ts";
import { counted, exact } from "../../presentation/wording.ts";
import { csvFlag, type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { errorStyle, oneLine, print, printCsv, printJson, table } from "../terminal.ts";

interface CompareFlags extends DatasetFlags {
  against?: string[];
  top: number;
  csv?: boolean;
}

interface NamedSide {
  name: string;
  info: DatasetInfo;
  group: ShardGroup;
}

export function compare(program: Command, session: Session): void {
  const command = program
    .command("compare")
    .description("measure how the token frequencies of two sets of shards differ")
    .usage("[options] <a> [b] | <a...> --against <b...>")
    .argument("<path...>", "two shards or folders; with one, its train and validation shards are compared")
    .option("--against <path...>", "side B, when a side is made of several paths")
    .option("--top <n>", "how many of the tokens that differ most to list", wholeNumber(0), 20)
    .addOption(csvFlag());

  withDatasetFlags(command, "web/ books/ --top 50").action(async (paths: string[], flags: CompareFlags) => {
    if (flags.top > MAX_ROWS) {
      const message = `At most ${exact(MAX_ROWS)} tokens can be listed.`;
      throw new FailureError({ code: "over-limit", message, hint: "Give a smaller --top." });
    }
    const [a, b] = await openSides(session, paths, flags);
    const [nameA, nameB] = [a.info.tokenizer?.name, b.info.tokenizer?.name];
    if (nameA && nameB && nameA !== nameB) {
      const note = `The tokenizers differ (${nameA} and ${nameB}), so one id may stand for different text.`;
      process.stderr.write(`${errorStyle("accent", "note:")} ${oneLine(note)}\n`);
    }
    // A full scan is cached, so the comparison does not have to scan again.
    for (const { group } of [a, b]) await session.call("stats", { dataset: group.dataset, top: 0 });
    const result = await session.call("compare", { a: a.group, b: b.group, top: flags.top });
    const differenceTable = comparisonTable(result);
    if (flags.csv) printCsv(differenceTable);
    else if (flags.json) printJson({ a: a.name, b: b.name, ...result, differences: differenceTable.rows });
    else print(describe(a, b, result).join("\n"));
  });
}

async function openSides(session: Session, paths: string[], flags: CompareFlags): Promise<[NamedSide, NamedSide]> {
  const open = async (paths: string[]): Promise<NamedSide> => {
    const info = await session.openAndWarn(paths, flags);
    return { name: paths.join(" "), info, group: { dataset: info.id, shards: [...info.shards.keys()] } };
  };
  if (flags.against) return [await open(paths), await open(flags.against)];
  if (paths.length > 2) {
    const message = `${paths.length} paths were given, and it is not clear which belong to each side.`;
    throw new FailureError({ code: "bad-option", message, hint: "Put --against before the paths of the second side." });
  }
  const first = await open(paths.slice(0, 1));
  if (paths.length === 2) return [first, await open(paths.slice(1))];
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

function describe(a: NamedSide, b: NamedSide, result: Comparison): string[] {
  const rows = comparisonTable(result).rows.map((row) => [
    String(row.id),
    finePercent(row.shareA),
    finePercent(row.shareB),
    sideWithMore(row.shareA, row.shareB),
    tokenName(row),
  ]);
  return [
    ...table("ll", [
      ["A", `${oneLine(a.name)}, ${counted(result.tokensA, "token")}`],
      ["B", `${oneLine(b.name)}, ${counted(result.tokensB, "token")}`],
      ["Distance", `${result.distance.toFixed(4)} (Jensen-Shannon: 0 is equal, 1 shares no token)`],
    ]),
    ...(rows.length > 0 ? ["", ...table("rrrrl", [["id", "in A", "in B", "more", "token"], ...rows])] : []),
  ];
}
