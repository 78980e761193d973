import { appendFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { outputOf } from "../../../build/subprocess.mjs";
import { percent } from "../../../main/presentation/wording.ts";
import { GPT2, ourCommand } from "../../interop/pipelines.ts";
import { rustBenchmark } from "../contenders.ts";
import { ensureLargeCopy, ensureLargeCorpus, warm } from "../corpus.ts";
import { median } from "../race.ts";
import { table, verdict } from "../report.ts";
import type { BenchSettings, Suite } from "../suite.ts";
import { type ThreadTimes, threadTimes } from "../thread-times.ts";

const MAX_SHARE = 0.03;
const CORES = 32;

const amdahl = (share: number): string => `${(1 / (share + (1 - share) / CORES)).toFixed(1)}x`;

async function medianTimes(input: string, { runs, scratch }: BenchSettings): Promise<ThreadTimes> {
  const [out, all]: [string, ThreadTimes[]] = [join(scratch, "out"), []];
  while (all.length < runs) {
    all.push(await threadTimes(ourCommand({ input, tokenizer: GPT2, flags: [] }, out)));
    rmSync(out, { recursive: true });
  }
  const of = (key: keyof ThreadTimes): number => median(all.map((times) => times[key]));
  return { workers: of("workers"), otherUser: of("otherUser"), otherSystem: of("otherSystem") };
}

export const serial: Suite = {
  summary: "the share of a job's processor time that only one thread can do, for each form of the large corpus",
  async run(settings) {
    if (process.platform !== "linux") return "Not run. It needs Linux's /proc.";
    const [gzip, joined] = [await ensureLargeCopy("gz"), join(settings.scratch, "all.jsonl.gz")];
    for (const name of readdirSync(gzip)) appendFileSync(joined, readFileSync(join(gzip, name)));
    const inputs = {
      JSONL: await ensureLargeCorpus(),
      gzip,
      zstd: await ensureLargeCopy("zst"),
      Parquet: await ensureLargeCopy("parquet"),
      CSV: await ensureLargeCopy("csv"),
      "JSON arrays": await ensureLargeCopy("json"),
      "gzip, as one file": joined,
    };
    const [cutter, oneLine] = [await rustBenchmark("cutting"), join(settings.scratch, "one-line.txt")];
    appendFileSync(oneLine, "One line of text.");
    const startUp = await medianTimes(oneLine, settings);
    const [rows, targets]: [string[][], string[]] = [[], []];
    for (const [form, input] of Object.entries(inputs)) {
      await warm(input);
      const times = await medianTimes(input, settings);
      const since = (key: keyof ThreadTimes): number => Math.max(0, times[key] - startUp[key]);
      const total = since("workers") + since("otherUser") + since("otherSystem");
      const cutting = median(Array.from({ length: settings.runs }, () => Number(outputOf([cutter, input])))) / total;
      const [writer, writeCalls] = [since("otherUser") / total, since("otherSystem") / total];
      const shares = [cutting, writer, cutting + writer, writeCalls].map(percent);
      rows.push([form, `${total.toFixed(2)} s`, ...shares, amdahl(cutting + writer)]);
      targets.push(
        verdict(`${form}, at most ${percent(MAX_SHARE)}`, percent(cutting + writer), cutting + writer <= MAX_SHARE),
      );
    }
    const header = ["Input", "Processor time", "Cutting the slowest file", "Writer and Node", "Serial", "Write calls"];
    return [
      `Start-up, which is left out, takes ${(startUp.otherUser + startUp.otherSystem).toFixed(2)} s on one thread.`,
      table([...header, `Ceiling on ${CORES} cores, without write calls`], rows),
      `Targets:\n${targets.join("\n")}`,
    ].join("\n\n");
  },
};
