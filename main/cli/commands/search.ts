import { type Command, Option } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { Hit, Query, TokenKind } from "../../contract/index.ts";
import { countedAs, grouped, parseIds } from "../../presentation/query.ts";
import { KIND_NAMES } from "../../presentation/token-wording.ts";
import { counted, exact } from "../../presentation/wording.ts";
import { type DatasetFlags, numberRange, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, style } from "../terminal.ts";

const DEFAULT_LIMIT = 20;
/** The most that the engine lists in one call. */
const MAX_HITS = 100_000;

interface SearchFlags extends DatasetFlags {
  limit: number;
  from: number;
  ignoreCase?: boolean;
  regex?: boolean;
  byDocument?: boolean;
  ids?: boolean;
  length?: [number, number];
  idRange?: [number, number];
  kind?: TokenKind;
}

function refuse(message: string, hint: string): never {
  throw new FailureError({ code: "bad-option", message, hint });
}

/** The last argument is the text to find, unless a flag gives the query. */
function interpret(
  words: string[],
  { length, idRange, kind, ids, regex, ignoreCase = false }: SearchFlags,
): [string[], Query] {
  if (length) return [words, { kind: "documents", shortest: length[0], longest: length[1] }];
  if (idRange) return [words, { kind: "id-range", first: idRange[0], last: idRange[1] }];
  if (kind) return [words, { kind: "of-kind", tokenKind: kind }];
  const [paths, text = ""] = [words.slice(0, -1), words.at(-1)];
  if (paths.length === 0) refuse("There is nothing to find.", "Give the shards and then the text.");
  if (!ids) return [paths, { kind: regex ? "pattern" : "text", text, ignoreCase }];
  const sequence = parseIds(text) ?? refuse(`"${text}" is not a list of ids.`, "Write them as in 15496,995.");
  return [paths, { kind: "ids", ids: sequence }];
}

function describe({ file, tokenOffset, at, before, text, after, group }: Hit): string {
  const document = group ? ` document ${group.document}, ${counted(group.hits, "hit")}` : "";
  const place = style("dim", `${oneLine(file)}:${tokenOffset} (--at ${at})${document}`);
  return `${place}  ${oneLine(before)}${style("inverse", oneLine(text))}${oneLine(after)}`;
}

export function search(program: Command, session: Session): void {
  const command = program
    .command("search")
    .description("find text however it was split into tokens, a regular expression, or a sequence of ids")
    .usage("[options] <path...> <text>")
    .argument("<path...>", "shards or folders of them, and last the text (after -- if it starts with a dash)")
    .option("--limit <n>", "hits to list; all are counted", wholeNumber(0), DEFAULT_LIMIT)
    .option("--from <n>", "list hits from this token on, from 0 over the whole set", wholeNumber(0), 0)
    .option("-i, --ignore-case", "match upper and lower case alike")
    .addOption(
      new Option("-e, --regex", "the text is a regular expression").conflicts(["ids", "length", "idRange", "kind"]),
    )
    .option("--by-document", "count and list documents, each with its first hit and its number of hits")
    .addOption(new Option("--ids", "the text is ids, separated by commas or spaces").conflicts("ignoreCase"))
    .addOption(
      new Option("--length <a-b>", "in place of a text: documents of this many tokens, separator included")
        .argParser(numberRange)
        .conflicts(["ids", "ignoreCase"]),
    )
    .addOption(
      new Option("--id-range <a-b>", "in place of a text: every token with such an id")
        .argParser(numberRange)
        .conflicts(["ids", "ignoreCase", "length"]),
    )
    .addOption(
      new Option("--kind <kind>", "in place of a text: every token of this kind")
        .choices(Object.keys(KIND_NAMES))
        .conflicts(["ids", "ignoreCase", "length", "idRange"]),
    );

  withDatasetFlags(command, 'shards/ "lorem ipsum" --ignore-case').action(
    async (words: string[], flags: SearchFlags) => {
      const [paths, target] = interpret(words, flags);
      const query = grouped(target, flags.byDocument === true);
      const { from, limit } = flags;
      if (limit > MAX_HITS) refuse(`--limit is at most ${exact(MAX_HITS)}.`, "List the rest with --from.");
      const dataset = await session.openAndWarn(paths, flags);
      const { count, hits } = await session.call("search", { dataset: dataset.id, query, from, limit });
      if (flags.json) return printJson({ count, hits });
      const total = counted(count, countedAs(query));
      const rest = hits.length < count ? `, ${exact(hits.length)} listed. --limit and --from list others.` : ".";
      print([...hits.map(describe), style("bold", total) + rest].join("\n"));
    },
  );
}
