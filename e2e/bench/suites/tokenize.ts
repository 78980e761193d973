import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { documentDifference as difference } from "../answers.ts";
import {
  dolma2,
  ENCODING_CLOCK,
  encodingAlone,
  floor,
  gpt2,
  type Model,
  newerPython,
  ours,
  peer,
  polish,
} from "../contenders.ts";
import { ensureCorpus, warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { type Race, runRace } from "../race.ts";
import { atLeast, megabytes, type RaceResult, timingsTable } from "../report.ts";
import type { Suite } from "../suite.ts";

/** Runs the job once, which also brings its input into the page cache. */
async function outputBytes(input: string, model: Model, scratch: string): Promise<number> {
  const [out, report] = [join(scratch, "sizing"), join(scratch, "sizing.json")];
  await measure(ours(input, model).command(out), report);
  rmSync(out, { recursive: true });
  const { tokens }: { tokens: number } = JSON.parse(readFileSync(report, "utf8"));
  return tokens * (model.dtype === "uint16" ? 2 : 4);
}

export const tokenize: Suite = {
  summary: "a corpus to ids on disk, against gigatoken",
  async run(settings) {
    const corpus = settings.input ? undefined : await ensureCorpus();
    const inputs = corpus
      ? { text: corpus.text, JSONL: corpus.jsonl, Parquet: corpus.parquet }
      : { yours: `${settings.input}` };
    const [python, oneLine] = [await newerPython(), join(settings.scratch, "one-line.txt")];
    writeFileSync(oneLine, "One line of text.");
    const race = async (entries: Omit<Race, "difference">): Promise<RaceResult> => ({
      title: entries.title,
      timings: await runRace({ ...entries, difference }, settings),
    });
    const [jobs, parts]: [RaceResult[], RaceResult[]] = [[], []];
    for (const model of [gpt2, polish, ...dolma2()]) {
      const gigatoken = (input: string) => peer("gigatoken", input, model, python);
      parts.push(
        await race({
          title: `${model.title}, start-up`,
          baseline: gigatoken(oneLine),
          challengers: [ours(oneLine, model)],
        }),
      );
      for (const [form, input] of Object.entries(inputs)) {
        const challengers = [ours(input, model), floor(input, await outputBytes(input, model, settings.scratch))];
        jobs.push(await race({ title: `${model.title}, ${form}`, baseline: gigatoken(input), challengers }));
      }
      if (!corpus) continue;
      const challengers = [await encodingAlone(corpus.text, model, availableParallelism())];
      parts.push(
        await race({
          title: `${model.title}, encoding alone`,
          baseline: gigatoken(corpus.text),
          challengers,
          ownClock: ENCODING_CLOCK,
        }),
      );
    }
    const size = megabytes(await warm(corpus?.text ?? `${settings.input}`));
    return [
      `Input: ${settings.input ?? "the benchmark corpus"} (${size}), in the page cache. Every document got the same ids in every run.`,
      timingsTable(jobs),
      "Start-up is the whole job on one line. Encoding alone is on each program's own clock, without loading and writing.",
      timingsTable(parts),
      corpus
        ? `Targets:\n${jobs.map(({ title, timings }) => atLeast(title, 1, timings[1]?.speedUp)).join("\n")}`
        : "The targets apply only to the benchmark corpus.",
      ...(dolma2().length > 0 ? [] : ["dolma2 was skipped: it needs the folder that SHARDSCOPE_SAMPLES names."]),
    ].join("\n\n");
  },
};
