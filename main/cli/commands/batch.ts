import { type Command, InvalidArgumentError, Option } from "commander";
import { TRAINERS } from "../../contract/defaults.ts";
import { FailureError } from "../../contract/host.ts";
import type {
  BatchRow,
  DatasetInfo,
  LogOptions,
  MeasuredRow,
  RunQuery,
  StepInfo,
  Trainer,
} from "../../contract/index.ts";
import { SETTING_TITLES } from "../../presentation/training.ts";
import { describeLog, describeReads, describeRow, describeRun, describeStep } from "../batch-report.ts";
import { another, type DatasetFlags, once, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { print, printJson } from "../terminal.ts";

/** Rows are fetched about this many tokens at a time. */
const PAGE_TOKENS = 1 << 20;

interface BatchFlags extends DatasetFlags {
  trainer?: Trainer;
  step?: number;
  document?: number;
  log?: string[];
  metric?: string;
  set?: Record<string, string>;
  odd?: number;
  ids: boolean;
}

function addSetting(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([\w-]+)=(.+)$/.exec(text) ?? [];
  if (name && value) return { ...earlier, [name]: value };
  throw new InvalidArgumentError("It takes a name and a value, such as n_layer=6.");
}

export function batch(program: Command, session: Session): void {
  const command = program
    .command("batch")
    .description("give the rows that a trainer read at a step, the steps that read a document, or a log's spikes")
    .argument("<path...>", "the run's shards or folders, in the order of its blend")
    .addOption(new Option("--trainer <name>", "whose loader to replay (default: the log's)").choices(TRAINERS))
    .option("--step <n>", "as the trainer prints it on its console", wholeNumber(0))
    .addOption(
      new Option("--document <n>", "list the steps that read this document")
        .argParser(wholeNumber(0))
        .conflicts("step"),
    )
    .option("--log <file>", "a console log, TensorBoard events or a CSV; may be repeated, oldest first", another)
    .option("--metric <name>", "the log's column or tag of the loss (default: by its name)")
    .option("--ids", "print ids in place of text", false)
    .option("--odd <n>", "only the n oddest rows; with --json, also their figures", wholeNumber(0))
    .optionsGroup("The run, where neither its log nor the trainer's defaults tell it:")
    .option("--micro-batch <n>", "rows a micro-step, in each process", wholeNumber(1))
    .option("--seq-len <n>", "tokens a row", wholeNumber(1))
    .option("--world-size <n>", "data-parallel processes", wholeNumber(1))
    .option("--grad-accum <n>", "micro-steps a step, in each process", wholeNumber(1))
    .option("--train-iters <n>", "the steps that the run was set to", wholeNumber(1))
    .option("--seed <n>", "of the data's order", wholeNumber(0))
    .option("--data-split <shares>", "Megatron's split, such as 98,2,0 (default: all is train)", once)
    .option("--weights <weights>", "of a blend, such as 60,25,15", once)
    .option("--files <names>", "the train files in the run's order, with commas between them", once)
    .option("--data-cache <folder>", "Megatron's --data-cache-path", once)
    .option("--loader <version>", "another version of the trainer's loader")
    .option("--set <name=value>", "a setting of one trainer, such as n_layer=6; may be repeated", addSetting)
    .optionsGroup("Options:");

  withDatasetFlags(command, "shards/ --log train.log --step 41200 --odd 5").action(
    async (paths: string[], flags: BatchFlags) => {
      const { step, document, json } = flags;
      const run = runOf(command, flags);
      const dataset = await session.openAndWarn(paths, flags);
      if (step !== undefined) return printStep(session, dataset, run, { ...flags, step });
      if (document !== undefined) {
        const { at, tokens } = await session.call("document", { dataset: dataset.id, document });
        const reads = await session.call("document_reads", { dataset: dataset.id, run, at, tokens });
        if (json) printJson({ document, position: at, ...reads });
        else print(...describeRun(reads.run), "", ...describeReads(document, reads));
      } else if (run.log) await printLog(session, dataset, run.log, flags);
    },
  );
}

function runOf(command: Command, { trainer, log, metric, set, step, document }: BatchFlags): RunQuery {
  if (log === undefined && (trainer === undefined || (step ?? document) === undefined)) {
    const message = trainer ? "No step and no document is named." : "Neither a trainer nor a log is named.";
    const hint = "Give --trainer with --step or --document, or give --log to list its spikes.";
    throw new FailureError({ code: "bad-option", message, hint });
  }
  const flagged = command.options.flatMap((option): Array<[string, string]> => {
    const value: string | number | undefined = command.getOptionValue(option.attributeName());
    return option.name() in SETTING_TITLES && value !== undefined ? [[option.name(), String(value)]] : [];
  });
  return {
    trainer: trainer ?? null,
    settings: { ...set, ...Object.fromEntries(flagged) },
    log: log ? { paths: log, metric: metric ?? null } : null,
  };
}

async function printLog(session: Session, { id }: DatasetInfo, log: LogOptions, flags: BatchFlags): Promise<void> {
  const summary = await session.call("training_log", { dataset: id, log, range: null });
  const { curve: _, ...listed } = summary;
  if (flags.json) printJson(listed);
  else print(...describeLog(summary));
}

/** Indexes into the step's rows, a page at a time. */
function pagesOf({ rowCount, tokens }: StepInfo, measured: MeasuredRow[], odd: number | undefined): number[][] {
  const all = Array.from({ length: rowCount }, (_, index) => index);
  const oddness = (index: number): number => measured[index]?.oddness ?? 0;
  const chosen = odd === undefined ? all : all.sort((a, b) => oddness(b) - oddness(a)).slice(0, odd);
  const size = Math.ceil((PAGE_TOKENS * rowCount) / tokens);
  return Array.from({ length: Math.ceil(chosen.length / size) }, (_, page) =>
    chosen.slice(page * size, (page + 1) * size),
  );
}

async function printStep(
  session: Session,
  { id: dataset, indexed, separator }: DatasetInfo,
  run: RunQuery,
  { step, odd, ids, json }: BatchFlags & { step: number },
): Promise<void> {
  const batch = json && odd === undefined ? null : await session.call("batch", { dataset, run, step });
  const info = batch ?? (await session.call("step_info", { dataset, run, step }));
  // Without an index, a document's number is known only once those before it have been counted.
  if (!indexed && separator !== null && odd !== 0) await session.call("stats", { dataset, top: 0 });
  if (batch && !json) print(...describeRun(batch.run), "", ...describeStep(batch));
  const rows: BatchRow[] = [];
  for (const page of pagesOf(info, batch?.rows ?? [], odd)) {
    const read = await session.call("batch_rows", { dataset, run, step, rows: page, text: !ids });
    for (const [index, row] of read.entries()) {
      const measured = batch?.rows[page[index] ?? 0];
      if (json) rows.push({ ...row, ...measured });
      else if (measured) print("", ...describeRow(measured, row));
    }
  }
  if (json) printJson({ ...info, rows });
}
