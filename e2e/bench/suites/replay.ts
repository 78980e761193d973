import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWindow } from "../../../build/compile.mjs";
import { announce, TaskFailure } from "../../../build/failure.mjs";
import { cliFile, root } from "../../../build/project.mjs";
import { ensureDisplay, ensureElectron } from "../../../build/setup/electron.mjs";
import { ensureOverlay } from "../../../build/setup/python.mjs";
import { run } from "../../../build/subprocess.mjs";
import type { BatchRow } from "../../../main/contract/index.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { megatronLog } from "../../cli/training-logs.ts";
import { python } from "../../interop/pipelines.ts";
import { warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { median } from "../race.ts";
import { table, verdict } from "../report.ts";
import { ensureSpliced } from "../spliced.ts";
import type { Suite } from "../suite.ts";
import type { StepSample } from "../window-samples.ts";

/** GPT-3 Small's batch of half a million tokens. */
const SIZES = { microBatch: 8, seqLen: 2048, worldSize: 8, gradAccum: 4 };
const ROWS = SIZES.microBatch * SIZES.worldSize * SIZES.gradAccum;
const EPOCHS = [1, 10];

const ours = (...args: string[]): string[] => [process.execPath, cliFile, ...args];
const readJson = <T>(...path: string[]): T => JSON.parse(readFileSync(join(...path), "utf8"));

const TITLES = {
  build: "Megatron's index build, by its own clock",
  script: "Megatron's whole process, to the step's ids as JSON",
  command: "`batch --json --ids`, whole process",
  compared: "`batch`, whole process, with its comparison to ordinary steps",
  first: "The window's first step, 1.5 s after the log is dropped",
  paused: "The step before, after a pause of 0.4 s",
  hurried: "The step before, with no pause",
};

export const replay: Suite = {
  summary: "the rows of a Megatron step on a billion tokens, against Megatron Core's own index build",
  async run({ tokens, scratch, runs }) {
    const makers = await ensureOverlay(python(), "e2e/interop/requirements-makers.txt");
    await ensureElectron();
    const display = await ensureDisplay();
    await buildWindow();
    const [set, log] = [join(scratch, "replay"), join(scratch, "train.log")];
    const train = join(await ensureSpliced(tokens, scratch), "spliced_train_*.bin");
    const format = ["--format", "megatron", "--shard-tokens", `${2 * tokens}`];
    await measure(ours("convert", train, "--tokenizer", "gpt2", ...format, "--out", set));
    const prefix = join(
      set,
      readJson<{ shards: Array<{ file: string }> }>(set, "shardscope.json").shards[0]?.file ?? "",
    ).slice(0, -4);
    await warm(set);
    const sections = [];
    for (const epochs of EPOCHS) {
      const steps = Math.floor((0.95 * epochs * tokens) / (ROWS * SIZES.seqLen));
      const step = Math.ceil(steps / 2);
      writeFileSync(log, megatronLog({ ...SIZES, steps, files: [prefix] }));
      const seconds = Object.fromEntries(Object.keys(TITLES).map((name) => [name, [] as number[]])) as Record<
        keyof typeof TITLES,
        number[]
      >;
      for (let round = 1; round <= runs; round++) {
        announce(`Replay of ${steps} steps, run ${round} of ${runs}.`);
        const own = mkdtempSync(join(scratch, "replay-"));
        const command = ours("batch", set, "--log", log, "--step", `${step}`);
        seconds.command.push((await measure([...command, "--json", "--ids"], join(own, "batch.json"))).seconds);
        seconds.compared.push((await measure(command)).seconds);
        const scripts = [join(root, "e2e", "interop", "makers.py"), join(root, "e2e", "bench", "megatron_indexes.py")];
        const numbers = [SIZES.seqLen, ROWS, steps, step].map(String);
        seconds.script.push(
          (await measure(["env", `PYTHONPATH=${makers}`, python(), ...scripts, prefix, ...numbers, own])).seconds,
        );
        seconds.build.push(readJson<number>(own, "seconds"));
        const rows = readJson<{ rows: BatchRow[] }>(own, "batch.json").rows.map(({ ids }) => ids);
        if (JSON.stringify(rows) !== JSON.stringify(readJson(own, "rows.json")))
          throw new TaskFailure("Megatron gives other rows.");
        const driver = [
          process.execPath,
          "build/run-typescript.mjs",
          "e2e/bench/drive-steps.ts",
          set,
          log,
          `${step}`,
          own,
        ];
        await run([...display, ...driver], "The window could not be measured.");
        const { firstMs, pausedMs, hurriedMs } = readJson<StepSample>(own, "steps.json");
        seconds.first.push(firstMs / 1000);
        seconds.paused.push(median(pausedMs) / 1000);
        seconds.hurried.push(median(hurriedMs) / 1000);
        rmSync(own, { recursive: true });
      }
      const share = (name: keyof typeof TITLES, of: keyof typeof TITLES = "build"): number =>
        median(seconds[name]) / median(seconds[of]);
      const ms = (value: number): string => `${exact(1000 * value)} ms`;
      const row = ([name, times]: [string, number[]]): string[] => [
        TITLES[name as keyof typeof TITLES],
        ms(median(times)),
        `${ms(Math.min(...times))} to ${ms(Math.max(...times))}`,
        `${share(name as keyof typeof TITLES).toFixed(2)}`,
      ];
      const atMost = (target: string, ratio: number, max: number): string =>
        verdict(`${target}, ${max} or less`, ratio.toFixed(2), ratio <= max);
      sections.push(
        `${exact(steps)} steps of ${ROWS} rows, within ${epochs === 1 ? "one epoch" : `${epochs} epochs`}:`,
        table(["", "Median", "Range", "Over the build's time"], Object.entries(seconds).map(row)),
        [
          atMost("the command over Megatron's process", share("command", "script"), 1),
          atMost("the window's first step over the build", share("first"), 1),
          atMost("the step before over the build", share("paused"), 0.1),
        ].join("\n"),
      );
    }
    rmSync(set, { recursive: true });
    return [...sections, "Megatron runs without PyTorch, so its process does not pay for importing that."].join("\n\n");
  },
};
