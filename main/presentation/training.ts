// How a training run, a step and a log are put into words, the same in the window and the terminal.
import type { DatasetSource } from "../contract/host.ts";
import type {
  Batch,
  DocumentReads,
  LoggedLoss,
  LogSummary,
  Measure,
  MeasuredRow,
  ReplacedLoss,
  RunInfo,
  RunQuery,
  RunSetting,
} from "../contract/index.ts";
import { datasetCommand, flag, given, pathWord } from "./command.ts";
import { counted, exact, percent } from "./wording.ts";

/** A row's place in its step. */
export type Slot = Pick<MeasuredRow, "microStep" | "rank" | "row">;

/** The settings that have flags of their own, by name. The others are given with `--set`. */
export const SETTING_TITLES = {
  "micro-batch": "Micro-batch",
  "seq-len": "Sequence length",
  "world-size": "World size",
  "grad-accum": "Accumulation",
  "train-iters": "Steps of the run",
  seed: "Seed",
  "data-split": "Split",
  weights: "Weights",
  files: "Files",
  "data-cache": "Index folder",
  loader: "Loader",
} as const;

const hasFlag = (name: string): name is keyof typeof SETTING_TITLES => Object.hasOwn(SETTING_TITLES, name);

export const settingTitle = (name: string): string => (hasFlag(name) ? SETTING_TITLES[name] : name);

export function settingSource({ origin, evidence }: RunSetting): string {
  const sources = {
    given: "given",
    log: "from the log",
    cache: "from the index files",
    derived: "derived",
    assumed: "assumed",
  };
  return sources[origin] + (evidence === null ? "" : `: ${evidence}`);
}

/** "Assumed: seed 1234, world size 1." The loader's version is named apart from these. */
export function assumptions({ settings }: RunInfo): string {
  const assumed = Object.entries(settings).filter(([name, { origin }]) => origin === "assumed" && name !== "loader");
  const words = assumed.map(([name, { value }]) => `${settingTitle(name).toLowerCase()} ${value}`);
  return words.length > 0 ? `Assumed: ${words.join(", ")}.` : "";
}

export function runLength({ firstStep, lastStep, stepsPerEpoch }: RunInfo): string {
  const steps = lastStep === null ? `Steps count from ${firstStep}` : `Steps ${firstStep} to ${exact(lastStep)}`;
  return `${steps}, ${exact(stepsPerEpoch)} an epoch.`;
}

export const MEASURES: Record<Measure, { title: string; meaning: string; format(figure: number): string }> = {
  loops: { title: "Loops", meaning: "tokens in a phrase that repeats over and over", format: percent },
  rare: { title: "Rare tokens", meaning: "tokens outside those that make up 95% of the data", format: percent },
  garbled: { title: "Garbled", meaning: "mojibake, escapes and the like", format: percent },
  entropy: { title: "Entropy", meaning: "bits per token; little means repetitive text", format: (it) => it.toFixed(2) },
};

export const MEASURE_NAMES = Object.keys(MEASURES) as Measure[];

const CAUSES: Record<Measure, string> = {
  loops: "loops",
  rare: "rare tokens",
  garbled: "garbled text",
  entropy: "low entropy",
};

export const oddCause = ({ oddBy }: MeasuredRow): string => (oddBy ? CAUSES[oddBy] : "");

export const slotName = ({ rank, microStep, row }: Slot): string => `rank ${rank}, micro-step ${microStep}, row ${row}`;

export const lossText = (loss: number): string => String(Number(loss.toPrecision(5)));

export function loggedLine({ firstStep, step, loss, trend }: LoggedLoss): string {
  const value = loss === null ? "NaN or infinite" : lossText(loss);
  const span = firstStep < step ? ` over steps ${exact(firstStep)} to ${exact(step)}` : "";
  return `Loss ${value}${span}${trend === null ? "" : `, against a trend of ${lossText(trend)}`}.`;
}

/** Of a spike that a restart replaced. */
export function replacedLine({ loss, settings }: ReplacedLoss): string {
  const words = Object.entries(settings).map(([name, value]) => `${settingTitle(name).toLowerCase()} ${value}`);
  const start = words.length > 0 ? `That start had ${words.join(", ")}` : "That start had the same settings";
  return `Before a restart the loss here was ${lossText(loss)}. ${start}.`;
}

function usualOddRows(count: number): string {
  if (count === 0) return "Ordinary steps have none";
  if (count < 0.5) return `About 1 ordinary step in ${Math.round(1 / count)} has such a row`;
  return `An ordinary step has about ${exact(count)}`;
}

/** Whether the step's data stands out, and why. */
export function stepVerdict({ comparison, rows, logged }: Batch): { title: string; detail: string } {
  const { oddRows, ordinary, shifted, isUnprecedented, standsOut } = comparison;
  const causes = [...new Set(rows.map(oddCause).filter(Boolean))].join(", ");
  const odd = `${exact(oddRows)} of ${counted(rows.length, "row")} ${oddRows === 1 ? "is" : "are"} odd (${causes})`;
  if (!ordinary) {
    const detail = "The run has too few other steps to compare this one with.";
    return { title: oddRows > 0 ? `${odd}.` : "This step cannot be compared.", detail };
  }
  const sample = `${usualOddRows(ordinary.oddRows)}, by a sample of ${counted(ordinary.rows, "row")}.`;
  if (standsOut && oddRows > 0) {
    const record =
      isUnprecedented && ordinary.oddRows > 0 ? " This step's oddest row is far odder than any of them." : "";
    return { title: `This step stands out: ${odd}.`, detail: sample + record };
  }
  if (standsOut) {
    const title = `This step stands out as a whole, by ${shifted.map((measure) => CAUSES[measure]).join(" and ")}.`;
    return { title, detail: "No single row is odd." };
  }
  const isOfSeveral = logged && logged.firstStep < logged.step;
  const next = isOfSeveral ? "The logged loss is of several steps, so look at each." : "Look at the steps before it.";
  if (oddRows > 0 && ordinary.oddRows < 0.5)
    return {
      title: `${odd}, which chance can explain.`,
      detail: `${sample} Read it, since it may still be the cause.`,
    };
  const chance = oddRows > 0 ? `${odd}. ${sample} ` : "";
  return {
    title: "Nothing stands out in this step's data.",
    detail: `${chance}${next} Many spikes are not caused by data.`,
  };
}

export function logLine({ kind, points, firstStep, lastStep, restarts }: LogSummary): string {
  const again = restarts > 0 ? `, with ${counted(restarts, "restart")}` : "";
  return `This is ${kind}: ${counted(points, "step")} from ${exact(firstStep)} to ${exact(lastStep)}${again}.`;
}

/** Fewer logged steps do not show what the noise is. */
const MIN_POINTS = 20;

export function spikesTitle({ spikeCount, points }: LogSummary): string {
  if (spikeCount > 0) return counted(spikeCount, "spike");
  return points < MIN_POINTS ? "Too few steps to tell" : "No spike";
}

export const stepRange = ([first, last]: [number, number]): string =>
  first === last ? exact(first) : `${exact(first)} to ${exact(last)}`;

export function readsLine({ run, searched, unknownSteps, steps, reads, readCount, tokens, tokensRead }: DocumentReads) {
  const within = `steps ${stepRange(searched)}${run.lastStep === null ? ", the first epoch" : ""}`;
  const unknown = unknownSteps > 0 ? ` The rows of ${counted(unknownSteps, "step")} among them cannot be known.` : "";
  if (readCount === 0) return `No step reads it, among ${within}.${unknown}`;
  const count = `${reads.length < readCount ? "Over " : ""}${counted(steps.length, "step")} ${steps.length === 1 ? "reads" : "read"}`;
  const rest = tokensRead < tokens ? ` The other ${exact(tokens - tokensRead)} are not trained on there.` : "";
  const part = tokensRead < tokens ? `${exact(tokensRead)} of its` : "all of its";
  return `${count} ${part} ${counted(tokens, "token")}, among ${within}.${rest}${unknown}`;
}

export function batchCommand(source: DatasetSource, { trainer, settings, log }: RunQuery, rest: string[]): string {
  const settingWords = ([name, value]: [string, string]): string[] =>
    hasFlag(name) ? flag(`--${name}`, value) : ["--set", `${name}=${value}`];
  return datasetCommand("batch", source, [
    ...given({ "--trainer": trainer }),
    ...(log?.paths.flatMap((path) => ["--log", pathWord(path)]) ?? []),
    ...given({ "--metric": log?.metric ?? null }),
    ...Object.entries(settings).flatMap(settingWords),
    ...rest,
  ]);
}
