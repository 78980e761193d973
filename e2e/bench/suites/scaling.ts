import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { documentDifference as difference } from "../answers.ts";
import { ENCODING_CLOCK, encodingAlone, gpt2, ours } from "../contenders.ts";
import { ensureCorpus } from "../corpus.ts";
import { measure } from "../measure.ts";
import { runRace } from "../race.ts";
import { atLeast, megabytes, timingsTable, verdict } from "../report.ts";
import type { Suite } from "../suite.ts";

const TARGET = { twoThreads: 1.8, wholeOverTenth: 11, anonymousBytes: 500e6 };

/** Repeating the corpus inflates the cache's hit rate, so its time is not reported. */
async function memoryForTenCopies(jsonl: string, scratch: string): Promise<number | undefined> {
  const folder = join(scratch, "ten-times");
  mkdirSync(join(folder, "in"), { recursive: true });
  for (let copy = 0; copy < 10; copy += 1) copyFileSync(jsonl, join(folder, "in", `${copy}.jsonl`));
  const { peakAnonymousBytes } = await measure(ours(join(folder, "in"), gpt2).command(join(folder, "out")));
  rmSync(folder, { recursive: true });
  return peakAnonymousBytes;
}

export const scaling: Suite = {
  summary: "two threads against one, the corpus against a tenth, and memory for ten times it",
  async run(settings) {
    const [{ text, jsonl }, tenth] = [await ensureCorpus(), join(settings.scratch, "tenth.jsonl")];
    const lines = readFileSync(jsonl);
    writeFileSync(tenth, lines.subarray(0, lines.indexOf("\n", Math.floor(lines.length / 10)) + 1));
    const withThreads = (threads: number) => ({
      ...ours(text, gpt2, ["--threads", String(threads)]),
      name: `--threads ${threads}`,
    });
    const races = [
      {
        title: "Encoding alone",
        baseline: await encodingAlone(text, gpt2, 1),
        challengers: [await encodingAlone(text, gpt2, 2)],
        ownClock: ENCODING_CLOCK,
      },
      { title: "Whole job", baseline: withThreads(1), challengers: [withThreads(2)] },
      {
        title: "Size",
        baseline: { ...ours(jsonl, gpt2), name: "the corpus" },
        challengers: [{ ...ours(tenth, gpt2), name: "a tenth of it", unchecked: true }],
      },
    ];
    const results = [];
    for (const race of races)
      results.push({ title: race.title, timings: await runRace({ ...race, difference }, settings) });
    const [twoThreads, , growth = 0] = results.map(({ timings }) => timings[1]?.speedUp);
    const peak = await memoryForTenCopies(jsonl, settings.scratch);
    const verdicts = [
      atLeast("Two threads against one, encoding", TARGET.twoThreads, twoThreads),
      verdict(
        `The corpus against a tenth, at most ${TARGET.wholeOverTenth}x the time`,
        `${growth.toFixed(2)}x`,
        growth <= TARGET.wholeOverTenth,
      ),
      verdict(
        `The corpus ten times over, at most ${megabytes(TARGET.anonymousBytes)}`,
        megabytes(peak),
        peak !== undefined && peak <= TARGET.anonymousBytes,
      ),
    ];
    return [
      "Input: the benchmark corpus, under GPT-2.",
      timingsTable(results),
      `Targets:\n${verdicts.join("\n")}`,
    ].join("\n\n");
  },
};
