import { documentDifference as difference } from "../answers.ts";
import { dolma2, gpt2, newerPython, ours, peer } from "../contenders.ts";
import { ensureLargeCopy, ensureLargeCorpus, warm } from "../corpus.ts";
import { runRace } from "../race.ts";
import { atLeast, type RaceResult, timingsTable } from "../report.ts";
import type { Suite } from "../suite.ts";

const MIN_SPEED = 2.2;

export const large: Suite = {
  summary: "the large corpus, plain and compressed, to ids on disk, against gigatoken and snaptokens",
  async run(settings) {
    const plain = await ensureLargeCorpus();
    const inputs = { plain, gzip: await ensureLargeCopy("gz"), zstd: await ensureLargeCopy("zst") };
    const [python, races]: [string, RaceResult[]] = [await newerPython(), []];
    for (const model of [gpt2, ...dolma2()]) {
      for (const [form, input] of Object.entries(inputs)) {
        await warm(input);
        const [title, baseline] = [`${model.title}, ${form}`, peer("gigatoken", input, model, python)];
        // It reads no files itself, so unpacking them would measure Python.
        const others = form === "plain" ? [peer("snaptokens", input, model, python)] : [];
        const timings = await runRace(
          { title, baseline, challengers: [ours(input, model), ...others], difference },
          settings,
        );
        races.push({ title, timings });
      }
    }
    const targets = races.map(({ title, timings }) => atLeast(title, MIN_SPEED, timings[1]?.speedUp));
    return [timingsTable(races), "In every run, the ids were gigatoken's.", targets.join("\n")].join("\n\n");
  },
};
