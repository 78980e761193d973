// A run, a step and a log as the terminal shows them.
import type { Batch, BatchRow, DocumentReads, LogSummary, MeasuredRow, RunInfo, Spike } from "../contract/index.ts";
import {
  loggedLine,
  logLine,
  lossText,
  MEASURE_NAMES,
  MEASURES,
  oddCause,
  readsLine,
  replacedLine,
  runLength,
  settingSource,
  slotName,
  spikesTitle,
  stepRange,
  stepVerdict,
} from "../presentation/training.ts";
import { counted, exact, visible } from "../presentation/wording.ts";
import { oneLine, style, table } from "./terminal.ts";

const MAX_LISTED = 20;
const MAX_READS = 1000;
const MAX_VALUE_CHARACTERS = 48;

function some(items: string[]): string {
  const more = items.length - MAX_LISTED;
  return oneLine(items.slice(0, MAX_LISTED).join(", ")) + (more > 0 ? ` and ${exact(more)} more` : "");
}

function settingLines(settings: RunInfo["settings"]): string[] {
  const clipped = (value: string): string =>
    value.length > MAX_VALUE_CHARACTERS ? `${value.slice(0, MAX_VALUE_CHARACTERS)}…` : value;
  const rows = Object.entries(settings).map(([name, it]) => [name, clipped(it.value), settingSource(it)].map(oneLine));
  return table("lll", rows);
}

export function describeRun(run: RunInfo): string[] {
  return [
    style("bold", `Replaying ${run.loader}.`),
    ...settingLines(run.settings),
    `${runLength(run)} Train files, in order: ${some(run.files)}.`,
    ...run.notes.map((note) => style("dim", oneLine(note))),
  ];
}

export function describeStep(batch: Batch): string[] {
  const { step, rowCount, tokens, logged, comparison } = batch;
  const [{ title, detail }, { mean, ordinary }] = [stepVerdict(batch), comparison];
  const size = `${counted(rowCount, "row")}, ${counted(tokens, "token")}`;
  const figures = (name: string, means: typeof mean): string[] => [
    name,
    ...MEASURE_NAMES.map((it) => MEASURES[it].format(means[it])),
  ];
  return [
    `${style("bold", `Step ${exact(step)}`)}: ${size}.${logged ? ` ${loggedLine(logged)}` : ""}`,
    ...(logged?.replaced ? [oneLine(replacedLine(logged.replaced))] : []),
    `${style(comparison.standsOut ? "amber" : "bold", title)} ${detail}`,
    ...table("lrrrr", [
      ["mean of the rows", ...MEASURE_NAMES.map((it) => MEASURES[it].title.toLowerCase())],
      figures("this step", mean),
      ...(ordinary ? [figures("ordinary steps", ordinary.mean)] : []),
    ]),
  ];
}

export function describeRow(measured: MeasuredRow, { ids, pieces, documents }: BatchRow): string[] {
  const odd = measured.oddBy ? style("amber", ` is odd: ${oddCause(measured)}`) : "";
  const lines = [style("bold", slotName(measured)) + odd];
  let done = 0;
  for (const { document, position, tokens, source, text } of documents) {
    const piece = pieces.find((it) => position >= it.position && position < it.position + it.tokens);
    const place = [
      document !== null && `document ${document}`,
      piece && `${piece.file} at ${exact(piece.tokenOffset + position - piece.position)}`,
      counted(tokens, "token"),
      source && `from ${source.file}:${source.line}`,
    ];
    const content = text === null ? ids.slice(done, done + tokens).join(" ") : visible(text);
    // Indented, so that no text can pass for a heading.
    lines.push(style("accent", `  ${oneLine(place.filter(Boolean).join(", "))}`), content.replace(/^/gm, "    "));
    done += tokens;
  }
  return lines;
}

export function describeReads(document: number, found: DocumentReads): string[] {
  const rows = found.reads
    .slice(0, MAX_READS)
    .map(({ step, rank, microStep, row, offset, tokens }) => [step, rank, microStep, row, offset, tokens].map(String));
  return [
    `${style("bold", `Document ${document}`)}: ${readsLine(found)}`,
    ...(rows.length > 0
      ? table("rrrrrr", [["step", "rank", "micro-step", "row", "from token", "tokens"], ...rows])
      : []),
    ...(found.readCount > rows.length
      ? [`These are the first ${exact(rows.length)} of ${exact(found.readCount)} reads.`]
      : []),
  ];
}

export function describeLog(log: LogSummary): string[] {
  const { spikes, spikeCount, replacedSpikes, nonFinite } = log;
  const row = ({ step, loss, trend, onset }: Spike): string[] => [
    String(step),
    lossText(loss),
    lossText(trend),
    String(onset),
  ];
  const found = `${spikesTitle(log)}${spikeCount > 0 ? ", the largest first. Open one with --step" : ""}.`;
  return [
    oneLine(logLine(log)),
    ...settingLines(log.settings),
    ...log.notes.map((note) => style("dim", oneLine(note))),
    "",
    ...(nonFinite.length > 0
      ? [style("amber", `The loss is NaN or infinite at steps ${some(nonFinite.map(stepRange))}.`)]
      : []),
    style("bold", found),
    ...(spikeCount > 0
      ? table("rrrr", [["step", "loss", "trend", "rises from"], ...spikes.slice(0, MAX_LISTED).map(row)])
      : []),
    ...(replacedSpikes.length > 0
      ? [`Before a restart there were also spikes at steps ${some(replacedSpikes.map(({ step }) => String(step)))}.`]
      : []),
  ];
}
