import { type Command, Option } from "commander";
import { FailureError } from "../../contract/host.ts";
import type { DatasetInfo, Piece } from "../../contract/index.ts";
import { elementsIn, holdsFloats } from "../../presentation/reading.ts";
import { tokenizerAdvice } from "../../presentation/unverified.ts";
import { counted, exact, pieceText, visible } from "../../presentation/wording.ts";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { jsonValue, readValues, valueGrid } from "../tensors.ts";
import { print, printJson, style, tell } from "../terminal.ts";

const DEFAULT_COUNT = 256;
/** Everything shown is held in memory first. */
const MAX_TOKENS = 10_000_000;

interface ShowFlags extends DatasetFlags {
  at?: number;
  count?: number;
  document?: number;
  ids?: boolean;
}

export function show(program: Command, session: Session): void {
  const command = program
    .command("show")
    .description("decode a stretch of some shards, or print a tensor's values")
    .argument("<path...>", "shards, or folders of them")
    .option("--at <n>", "the first token, from 0 over the whole set (default: 0)", wholeNumber(0))
    .option("--count <n>", `how many tokens (default: ${DEFAULT_COUNT}, or the whole document)`, wholeNumber(0))
    .addOption(
      new Option("--document <n>", "a document, from 0 over the whole set").argParser(wholeNumber(0)).conflicts("at"),
    )
    .option("--ids", "print ids, not text");

  withDatasetFlags(command, "shards/ --document 12").action(async (paths: string[], flags: ShowFlags) => {
    const dataset = await session.openAndWarn(paths, flags);
    // The findings have said why there is nothing to show.
    if (elementsIn(dataset) === 0 && !flags.json) return;
    const [at, end] = await rangeToShow(session, dataset, flags);
    // Types whose values need not be valid ids are shown as raw values.
    const isPlain = dataset.shards.every(({ dtype }) => dtype === null || /^uint(8|16|32)$/.test(dtype));
    const stored = isPlain ? null : await readValues(session, dataset, at, end);
    if (stored && holdsFloats(dataset)) {
      const { dtype, shards } = dataset;
      if (flags.json)
        printJson({ at, dtype, shape: shards[0]?.tensor?.shape, values: stored.map(jsonValue), text: null });
      else print(valueGrid(dataset, at, stored).join("\n"));
      return;
    }
    const windows = [];
    for (let next = at; next < end; ) {
      const window = await session.call("read", { dataset: dataset.id, at: next, count: end - next });
      windows.push(window);
      next += window.ids.length;
    }
    const values = stored?.map(jsonValue) ?? windows.flatMap((window) => window.ids);
    const pieces = windows.flatMap((window) => window.pieces);

    if (flags.json) {
      printJson({ at, values, text: dataset.tokenizer ? pieces.map(pieceText).join("") : null });
    } else if (flags.ids || !dataset.tokenizer) {
      const [best] = tokenizerAdvice(dataset.tokenizerCandidates);
      if (!flags.ids)
        tell("note", [`No tokenizer is known, so these are ids. ${dataset.evidence.tokenizer} ${best?.advice}`]);
      print(values.join(" "));
    } else {
      print(pieces.map(drawn).join(""));
    }
  });
}

async function rangeToShow(session: Session, dataset: DatasetInfo, flags: ShowFlags): Promise<[number, number]> {
  const { document } = flags;
  const { at, tokens } =
    document === undefined
      ? { at: flags.at ?? 0, tokens: flags.count ?? DEFAULT_COUNT }
      : await session.call("document", { dataset: dataset.id, document });
  const total = holdsFloats(dataset) ? elementsIn(dataset) : dataset.tokens;
  const noun = holdsFloats(dataset) ? "value" : "token";
  if (at >= total && total > 0 && document === undefined) {
    const message = `There is no ${noun} ${exact(at)}: the data holds ${counted(total, noun)}.`;
    throw new FailureError({ code: "out-of-range", message, hint: "Positions count from 0." });
  }
  const count = Math.min(tokens, flags.count ?? tokens, total - at);
  if (count > MAX_TOKENS) {
    const message = `${exact(count)} tokens are too many to show at once.`;
    throw new FailureError({ code: "over-limit", message, hint: `Ask for up to ${exact(MAX_TOKENS)} with --count.` });
  }
  return [at, at + count];
}

/** On a terminal, the colour changes at each token boundary. */
function drawn(piece: Piece, index: number): string {
  const { kind, text } = piece;
  if (kind === "invalid") return style("amber", `⟨${text}⟩`);
  if (kind === "unknown") return style("red", pieceText(piece));
  if (kind !== "text") return style("inverse", visible(text));
  return index % 2 === 0 ? visible(text) : style("accent", visible(text));
}
