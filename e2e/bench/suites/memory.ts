import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TaskFailure } from "../../../build/failure.mjs";
import { cliFile } from "../../../build/project.mjs";
import type { Replay, ReplayRun, Stats } from "../../../main/contract/index.ts";
import { hitRate, READ_PATTERNS, STRATEGIES } from "../../../main/presentation/reading.ts";
import { byteSize, compact, counted, percent } from "../../../main/presentation/wording.ts";
import { measure } from "../measure.ts";
import { median } from "../race.ts";
import { table } from "../report.ts";
import { ensureSpliced } from "../spliced.ts";
import type { BenchSettings, Suite } from "../suite.ts";

/** Above this share in memory, a run was not cold. */
const MAX_COLD_RESIDENT_SHARE = 0.01;
const SCANS = [...STRATEGIES.map((strategy) => ["--prefetch", strategy]), ["--no-mmap"]];

async function ours<T>(scratch: string, ...args: string[]): Promise<{ seconds: number; printed: T }> {
  const output = join(scratch, "printed.json");
  const { seconds } = await measure([process.execPath, cliFile, ...args, "--json"], output);
  return { seconds, printed: JSON.parse(readFileSync(output, "utf8")) };
}

function expectAlike(what: string, answers: unknown[]): void {
  if (new Set(answers).size !== 1) throw new TaskFailure(`The strategies disagree on ${what}: ${answers.join(", ")}.`);
}

const speed = ({ bytes, seconds }: ReplayRun): number => bytes / seconds;

function typical(runs: ReplayRun[], of: (run: ReplayRun) => number | null | undefined, spell: (n: number) => string) {
  const figures = runs.map(of).filter((figure) => typeof figure === "number");
  return figures.length > 0 ? spell(median(figures)) : "unknown";
}

async function replays(folder: string, { runs: rounds, scratch }: BenchSettings): Promise<string[]> {
  const [rows, sizes] = [[] as string[][], new Set<string>()];
  for (const pattern of READ_PATTERNS) {
    const runs: ReplayRun[] = [];
    for (let round = 0; round < rounds; round++) {
      const { printed } = await ours<Replay>(scratch, "pages", folder, "--replay", pattern);
      sizes.add(`${counted(printed.batches, "read")} of ${counted(printed.batchTokens, "token")}`);
      runs.push(...printed.runs);
    }
    expectAlike(
      `the ${pattern} reads`,
      runs.map(({ checksum }) => checksum),
    );
    if (runs.some(({ cold, residentBefore }) => cold && (residentBefore ?? 1) > MAX_COLD_RESIDENT_SHARE)) {
      throw new TaskFailure(`${folder} could not be evicted. Close whatever is reading it, and keep it on a disk.`);
    }
    const of = (strategy: string, cold: boolean) =>
      runs.filter((run) => run.strategy === strategy && run.cold === cold);
    const baseline = median(of("none", true).map(speed));
    const perSecond = (bytes: number): string => `${byteSize(bytes)}/s`;
    for (const strategy of STRATEGIES) {
      const cold = of(strategy, true);
      rows.push([
        pattern,
        strategy,
        typical(cold, speed, perSecond),
        typical(cold, speed, (bytes) => `${(bytes / baseline).toFixed(1)}x`),
        typical(cold, ({ loader }) => hitRate(loader), percent),
        typical(cold, ({ faults }) => faults?.storageBytes, byteSize),
        typical(of(strategy, false), speed, perSecond),
      ]);
    }
  }
  const head = ["Reads", "Prefetch", "Cold", "Against none", "Cold hit rate", "From storage", "Warm"];
  return [`Batch reads (${[...sizes].join("; ")}), timed inside the engine, as medians:`, table(head, rows)];
}

async function scans(folder: string, { runs, scratch }: BenchSettings): Promise<string[]> {
  const times = SCANS.map(() => ({ cold: [] as number[], warm: [] as number[] }));
  const entropies: number[] = [];
  for (let round = 0; round < runs; round++) {
    for (const [index, flags] of SCANS.entries()) {
      await ours(scratch, "pages", folder, "--evict");
      for (const start of ["cold", "warm"] as const) {
        const { seconds, printed } = await ours<Stats>(scratch, "stats", folder, "--no-cache", ...flags);
        times[index]?.[start].push(seconds);
        entropies.push(printed.entropyBits);
      }
    }
  }
  expectAlike("the entropy", entropies);
  const rows = times.map(({ cold, warm }, index) => [
    `\`${SCANS[index]?.join(" ")}\``,
    ...[cold, warm].map((seconds) => `${median(seconds).toFixed(2)} s`),
  ]);
  return ["`stats` of the whole set, as medians:", table(["Flags", "Cold", "Warm"], rows)];
}

export const memory: Suite = {
  summary: "what each prefetch strategy does for cold reads",
  async run(settings) {
    if (process.platform !== "linux") return "Skipped: only Linux lets a program evict a file.";
    const folder = await ensureSpliced(settings.tokens, settings.scratch);
    return [
      `Input: ${compact(settings.tokens)} tokens. Cold means evicted from this system's page cache; a cache below it, in a hypervisor or a drive, may still hold the data.`,
      ...(await replays(folder, settings)),
      ...(await scans(folder, settings)),
    ].join("\n\n");
  },
};
