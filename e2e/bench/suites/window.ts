import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWindow } from "../../../build/compile.mjs";
import { ensureDisplay, ensureElectron } from "../../../build/setup/electron.mjs";
import { run } from "../../../build/subprocess.mjs";
import { byteSize } from "../../../main/presentation/wording.ts";
import { GPT2, ourCommand } from "../../interop/pipelines.ts";
import { ensureCorpus } from "../corpus.ts";
import { measure } from "../measure.ts";
import { median } from "../race.ts";
import { megabytes, table } from "../report.ts";
import type { BenchSettings, Suite } from "../suite.ts";
import type { DropSample } from "../window-samples.ts";

const HEADER_BYTES = 1024;
const TEXT_TOKENS = 1_000_000;
const SHARD_TOKENS = 100_000_000;
const TARGET_RATIO = 1.5;

/** A shard of the corpus's first million tokens. */
async function realShard({ input, scratch }: BenchSettings): Promise<Buffer> {
  const [out, flags] = [join(scratch, "window-text"), ["--val-every", "0"]];
  await measure(ourCommand({ input: input ?? (await ensureCorpus()).parquet, tokenizer: GPT2, flags }, out));
  return Buffer.from(readFileSync(join(out, "data_train_000000.bin")).subarray(0, HEADER_BYTES + 2 * TEXT_TOKENS));
}

/** Each shard starts with `real`, and a hole makes up the rest of its tokens. */
function writeSet(folder: string, real: Buffer, shards: number, tokens: number) {
  mkdirSync(folder);
  copyFileSync(GPT2, join(folder, "tokenizer.json"));
  real.writeInt32LE(tokens, 8);
  for (let number = 0; number < shards; number++) {
    const file = join(folder, `data_train_${String(number).padStart(6, "0")}.bin`);
    writeFileSync(file, real, { flush: true });
    truncateSync(file, HEADER_BYTES + 2 * tokens);
  }
  return { folder, size: byteSize(shards * tokens * 2), samples: [] as DropSample[] };
}

const milliseconds = (value: number): string => `${value.toFixed(value < 100 ? 1 : 0)} ms`;
const firstTexts = (samples: DropSample[]): number[] => samples.map(({ firstTextMs }) => firstTextMs);

function dropRow({ size, samples }: { size: string; samples: DropSample[] }): string[] {
  const times = firstTexts(samples);
  const peak = Math.max(...samples.map(({ peakAnonymousBytes }) => peakAnonymousBytes ?? 0));
  const range = `${milliseconds(Math.min(...times))} to ${milliseconds(Math.max(...times))}`;
  return [
    size,
    milliseconds(median(times)),
    range,
    milliseconds(median(samples.map(({ browseTextMs }) => browseTextMs))),
    megabytes(peak || undefined),
  ];
}

function frameRow(title: string, gaps: number[]): string[] {
  const sorted = [...gaps].sort((a, b) => a - b);
  const at = (share: number): string => {
    const gap = sorted[Math.ceil(share * sorted.length) - 1];
    return gap === undefined ? "none" : milliseconds(gap);
  };
  return [title, String(gaps.length), at(0.5), at(0.95), at(1)];
}

export const window: Suite = {
  summary: "first text after a drop, frame times during a scan, and the engine's memory, on real Electron",
  async run(settings) {
    const { scratch, runs, gigabytes } = settings;
    await ensureElectron();
    const display = await ensureDisplay();
    await buildWindow();
    const real = await realShard(settings);
    const small = writeSet(join(scratch, "window-small"), real, 1, (real.length - HEADER_BYTES) / 2);
    const large = writeSet(join(scratch, "window-large"), real, (gigabytes * 1e9) / (2 * SHARD_TOKENS), SHARD_TOKENS);
    for (let round = 0; round < runs; round++) {
      for (const { folder, samples } of [small, large]) {
        const own = mkdtempSync(join(scratch, "window-"));
        const driver = [process.execPath, "build/run-typescript.mjs", "e2e/bench/drive-window.ts", folder, own];
        await run([...display, ...driver], "The window could not be measured.");
        samples.push(JSON.parse(readFileSync(join(own, "sample.json"), "utf8")));
      }
    }
    const ratio = median(firstTexts(large.samples)) / median(firstTexts(small.samples));
    return [
      `The large set is sparse: each shard of 200 MB holds ${small.size} of real text and then a hole, which reads as id 0.`,
      "Times run from the drop to painted text: first on Overview, where a drop opens, and then in Browse, whose tab is pressed at once. No statistics are cached.",
      table(
        ["Shard set", "First text, median", "Range", "Text in Browse", "Engine's peak anonymous memory"],
        [small, large].map(dropRow),
      ),
      `Target: ${TARGET_RATIO}x as long at most. ${ratio.toFixed(2)}x, ${ratio <= TARGET_RATIO ? "met" : "MISSED"}.`,
      table(
        ["Scrolling two rows a frame", "Frames", "Median", "95th percentile", "Worst"],
        [
          frameRow(
            `During the scan of ${large.size}`,
            large.samples.flatMap((sample) => sample.scanningFramesMs),
          ),
          frameRow(
            "After it",
            large.samples.flatMap((sample) => sample.idleFramesMs),
          ),
        ],
      ),
      ...(display.length > 0 ? ["The display was virtual, so the processor did the drawing too."] : []),
    ].join("\n\n");
  },
};
