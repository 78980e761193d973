import { type Command, InvalidArgumentError, Option } from "commander";
import { TRAINERS } from "../../contract/defaults.ts";
import { FailureError } from "../../contract/host.ts";
import type { Trainer, TrainerOptions } from "../../contract/index.ts";
import { parseCount } from "../../presentation/count.ts";
import { unverifiedCause } from "../../presentation/unverified.ts";
import { withBenchmarkFlags } from "../flagging-flags.ts";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import { ensureReportWritable, writeReport } from "../report-file.ts";
import { DATA_HAS_ERRORS, type Session } from "../session.ts";
import { print, printJson, tell } from "../terminal.ts";
import { describeValidation } from "../verdict.ts";

interface ValidateFlags extends DatasetFlags {
  strict?: boolean;
  requireVerified?: boolean;
  quick?: boolean;
  html?: string;
  threshold?: Record<string, number>;
  benchmark?: string[];
  textField: string;
  trainer?: Trainer;
  microBatch?: number;
  seqLen?: number;
  worldSize?: number;
  dataCache?: string;
}

export function validate(program: Command, session: Session): void {
  const command = program
    .command("validate")
    .description("read every token of some shards and give a verdict")
    .argument("<path...>", "shards, or folders of them")
    .option("--strict", "exit with 1 on warnings too")
    .option("--require-verified", "exit with 1 if checks were skipped for want of a tokenizer")
    .option("--quick", "read only the headers, and samples that include each shard's tail")
    .option("--html <file>", "also write the report as one self-contained page")
    .option("--threshold <name=value>", "change a limit, such as val-leak=0.05; may be repeated", addThreshold)
    .addOption(new Option("--trainer <name>", "also check what this trainer's loader requires").choices(TRAINERS))
    .option("--micro-batch <n>", "sequences a step, in each process (default: the trainer's)", wholeNumber(1))
    .option("--seq-len <n>", "tokens a sequence (default: the trainer's)", wholeNumber(1))
    .option("--world-size <n>", "processes (default: the trainer's)", wholeNumber(1))
    .option("--data-cache <folder>", "check the index files in Megatron's --data-cache-path");

  const example = "shards/ --strict --trainer llmc --micro-batch 64 && ./train";
  withDatasetFlags(withBenchmarkFlags(command), example).action(async (paths: string[], flags: ValidateFlags) => {
    const benchmarks = flags.benchmark && { benchmarks: { paths: flags.benchmark, textField: flags.textField } };
    const options = {
      quick: flags.quick ?? false,
      thresholds: flags.threshold ?? {},
      ...trainerOf(flags),
      ...benchmarks,
    };
    if (flags.html !== undefined) ensureReportWritable(flags.html);
    const dataset = await session.open(paths, flags);
    const validation = await session.call("validate", { dataset: dataset.id, ...options });
    const { verdicts, stats: _, ...report } = validation;
    const refusal = flags.requireVerified ? unverifiedCause(validation) : null;
    if (refusal !== null || report.verdict === "error" || (report.verdict === "warning" && flags.strict)) {
      process.exitCode = DATA_HAS_ERRORS;
    }
    const shards = dataset.shards.map(({ file, tokens }, index) => ({ file, tokens, verdict: verdicts[index] }));
    if (flags.json) printJson({ ...report, shards, tokenizer: dataset.tokenizer?.name ?? null });
    else print(...describeValidation(dataset, validation));
    if (refusal !== null) tell("note", [`--require-verified makes the exit code 1: ${refusal}.`]);
    if (flags.html !== undefined) await writeReport(session, flags.html, dataset, validation);
  });
}

function addThreshold(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const [, name, value = ""] = /^([a-z-]+)=(.+)$/.exec(text) ?? [];
  const [, digits, percentSign] = /^(\d*\.?\d+(?:e-?\d+)?)(%?)$/.exec(value) ?? [];
  const limit = digits === undefined ? parseCount(value) : Number(digits) / (percentSign ? 100 : 1);
  if (name === undefined || limit === null) {
    throw new InvalidArgumentError("It takes a name and a number, such as val-leak=0.05.");
  }
  return { ...earlier, [name]: limit };
}

function trainerOf({ trainer, microBatch, seqLen, worldSize, dataCache }: ValidateFlags): { trainer?: TrainerOptions } {
  const sizes = { microBatch: microBatch ?? null, seqLen: seqLen ?? null, worldSize: worldSize ?? null };
  if (trainer) return { trainer: { name: trainer, ...sizes, dataCache } };
  if (Object.values(sizes).every((size) => size === null) && dataCache === undefined) return {};
  const message = "--micro-batch, --seq-len, --world-size and --data-cache describe a trainer, and none is named.";
  throw new FailureError({ code: "bad-option", message, hint: `Add --trainer with one of ${TRAINERS.join(", ")}.` });
}
