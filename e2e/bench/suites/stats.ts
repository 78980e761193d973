import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cliFile, root } from "../../../build/project.mjs";
import type { Stats } from "../../../main/contract/index.ts";
import { byteSize, compact } from "../../../main/presentation/wording.ts";
import { python } from "../../interop/pipelines.ts";
import { warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { type Contender, runRace } from "../race.ts";
import { atLeast, megabytes, table, timingsTable } from "../report.ts";
import { ensureSpliced } from "../spliced.ts";
import type { Suite } from "../suite.ts";

export const FULL_SIZE = 1e9;

const ours = (name: string, path: string) => [process.execPath, cliFile, name, path, "--no-cache", "--json"];
const numpy = (...args: string[]) => [python(), join(root, "e2e", "bench", "reference_stats.py"), ...args];
const printing = (name: string, command: string[]): Contender => ({ name, command: () => command, prints: true });
const read = <T>(path: string): T => JSON.parse(readFileSync(path, "utf8"));

/** The entropy depends on every count, so it stands in for those below the top. */
function statsDifference(foundAt: string, expectedAt: string): string | undefined {
  const [found, expected] = [read<Stats>(foundAt), read<Stats>(expectedAt)];
  const counts = ({ tokens, documents, distinctTokens, topTokens }: Stats): string =>
    JSON.stringify({ tokens, documents, distinctTokens, top: topTokens.map(({ id, count }) => [id, count]) });
  if (counts(found) !== counts(expected)) return `${counts(found)} against ${counts(expected)}`;
  const close = Math.abs(found.entropyBits - expected.entropyBits) < 1e-9;
  return close ? undefined : `an entropy of ${found.entropyBits} against ${expected.entropyBits}`;
}

function totalDifference(foundAt: string, expectedAt: string): string | undefined {
  const found = read<{ shards: { tokens: number }[] }>(foundAt).shards.reduce((sum, { tokens }) => sum + tokens, 0);
  const { tokens } = read<Stats>(expectedAt);
  return found === tokens ? undefined : `${found} tokens against ${tokens}`;
}

export const stats: Suite = {
  summary: "counting and validating a billion tokens, against NumPy",
  async run(settings) {
    const { tokens, runs, scratch } = settings;
    const folder = await ensureSpliced(tokens, scratch);
    const bytes = await warm(folder);
    const jobs = [
      { title: "stats", target: 4, against: "bincount and separators", flags: [], difference: statsDifference },
      {
        title: "validate",
        target: 1.5,
        against: "bincount alone",
        flags: ["--count-only"],
        difference: totalDifference,
      },
    ];
    const races = [];
    const memory = [];
    for (const { title, target, against, flags, difference } of jobs) {
      const baseline = printing(`NumPy, ${against}`, numpy(folder, ...flags));
      const challengers = [printing("Shardscope", ours(title, folder))];
      const timings = await runRace({ title, baseline, challengers, difference }, settings);
      races.push({ title, target, timings });
      let tenth = 0;
      for (let run = 0; run < runs; run += 1) {
        const { peakAnonymousBytes = 0 } = await measure(ours(title, join(folder, "spliced_train_000000.bin")));
        tenth = Math.max(tenth, peakAnonymousBytes);
      }
      const [, { peakAnonymousBytes: whole, medianSeconds = 0 } = {}] = timings;
      memory.push([title, compact(tokens / medianSeconds), megabytes(tenth || undefined), megabytes(whole)]);
    }
    return [
      `Input: ${compact(tokens)} GPT-2 tokens (${byteSize(bytes)}) of distinct, spliced documents, in the page cache.`,
      timingsTable(races),
      "In every run, stats gave NumPy's totals, entropy and most frequent tokens, and validate its total and no error.",
      table(["Job", "Tokens a second", "Anonymous memory, one shard (a tenth)", "Anonymous memory, all"], memory),
      tokens === FULL_SIZE
        ? `Targets:\n${races.map(({ title, target, timings }) => atLeast(title, target, timings[1]?.speedUp)).join("\n")}`
        : "The targets apply only to a billion tokens.",
    ].join("\n\n");
  },
};
