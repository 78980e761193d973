import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { cliFile, root } from "../../../build/project.mjs";
import { dolma2, gpt2, OURS } from "../contenders.ts";
import { ensureCorpus, warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { type Race, runRace } from "../race.ts";
import { type RaceResult, timingsTable } from "../report.ts";
import { ensureSpliced } from "../spliced.ts";
import type { Suite } from "../suite.ts";

function folderDifference(found: string, expected: string): string | undefined {
  const names = new Set([...readdirSync(found), ...readdirSync(expected)]);
  const changed = [...names].find(
    (name) => !readFileSync(join(found, name)).equals(readFileSync(join(expected, name))),
  );
  return changed && `${changed} differs`;
}

/** Messages may be reworded from one release to the next, so only the figures and the verdict are compared. */
function figuresDifference(foundAt: string, expectedAt: string): string | undefined {
  const [found, expected] = [foundAt, expectedAt].map((path) => {
    const { verdict, stats, ...whole } = JSON.parse(readFileSync(path, "utf8"));
    const { tokens, documents, distinctTokens, entropyBits } = stats ?? whole;
    return JSON.stringify({ verdict, tokens, documents, distinctTokens, entropyBits });
  });
  return found === expected ? undefined : `${found} against ${expected}`;
}

export const release: Suite = {
  summary: "tokenizing, converting, stats and validate, against the built checkout that --release names",
  async run(settings) {
    if (!settings.release) return "Skipped: --release names no other checkout.";
    const earlierCli = join(settings.release, relative(root, cliFile));
    const results: RaceResult[] = [];
    const race = async (title: string, args: string[], prints = false): Promise<void> => {
      const contender = (name: string, cli: string): Race["baseline"] => ({
        name,
        prints,
        command: (out) => [process.execPath, cli, ...args, ...(prints ? ["--no-cache", "--json"] : ["--out", out])],
      });
      const [baseline, challengers] = [contender("The release", earlierCli), [contender(OURS, cliFile)]];
      const difference = prints ? figuresDifference : folderDifference;
      results.push({ title, timings: await runRace({ title, baseline, challengers, difference }, settings) });
    };

    const corpus = await ensureCorpus();
    for (const model of [gpt2, ...dolma2()]) {
      for (const [form, input] of Object.entries({ text: corpus.text, JSONL: corpus.jsonl, Parquet: corpus.parquet })) {
        await warm(input);
        await race(`tokenize, ${model.title}, ${form}`, ["tokenize", input, "--tokenizer", model.file]);
      }
    }
    const shards = join(settings.scratch, "shards");
    await measure([process.execPath, cliFile, "tokenize", corpus.jsonl, "--shard-tokens", "10000000", "--out", shards]);
    await race("convert to Megatron", ["convert", shards, "--format", "megatron"]);
    rmSync(shards, { recursive: true });
    const spliced = await ensureSpliced(settings.tokens, settings.scratch);
    await warm(spliced);
    for (const command of ["stats", "validate"]) await race(command, [command, spliced], true);
    return ["Every file written had the same bytes, and every total was the same.", timingsTable(results)].join("\n\n");
  },
};
