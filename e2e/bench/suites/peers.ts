import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { referenceCommand } from "../../interop/pipelines.ts";
import { withRule } from "../../interop/splitting-rules.ts";
import { documentDifference as difference } from "../answers.ts";
import { gpt2, type Model, newerPython, ours, peer, polish, published } from "../contenders.ts";
import { ensureCorpus, warm } from "../corpus.ts";
import { type Contender, runRace } from "../race.ts";
import { atLeast, type RaceResult, timingsTable } from "../report.ts";
import type { Suite } from "../suite.ts";

/** The text tokens of a SentencePiece-style model, as a list for longest match. */
function greedyFrom({ file }: Model, scratch: string): Model {
  const { model }: { model: { vocab: Record<string, number> } } = JSON.parse(readFileSync(file, "utf8"));
  const texts = Object.keys(model.vocab).filter((token) => !/^<.+>$/.test(token));
  const tokens = new Set(["<UNK>", "<|endoftext|>", "\n", "\t", ...texts.map((token) => token.replaceAll("▁", " "))]);
  writeFileSync(join(scratch, "greedy.json"), JSON.stringify([...tokens]));
  return { title: "Greedy", file: join(scratch, "greedy.json"), dtype: "uint16" };
}

export const peers: Suite = {
  summary: "against the usual script, tokenizers, snaptokens, tiktoken and a longest-match loop; minutes a run",
  async run(settings) {
    const input = settings.input ?? (await ensureCorpus()).parquet;
    await warm(input);
    const [newer, llama2] = [await newerPython(), await published("Llama 2 style", "llama2", "uint16")];
    const greedy = greedyFrom(llama2, settings.scratch);
    const qwen3 = await published("An unknown splitting rule", "qwen3", "uint32");
    const unknown = { ...qwen3, file: withRule("unknown", dirname(qwen3.file), settings.scratch) };
    const reference = ({ file }: Model): Contender => ({
      name: "reference script",
      command: (out) => referenceCommand({ input, tokenizer: file, flags: ["--val-every", "0"] }, out),
    });
    const [old, current] = [
      (model: Model) => peer("tokenizers", input, model),
      (model: Model) => peer("tokenizers", input, model, newer),
    ];
    const races = [
      {
        model: gpt2,
        minRatio: 30,
        baseline: reference(gpt2),
        others: [old(gpt2), current(gpt2), peer("snaptokens", input, gpt2, newer), peer("tiktoken", input, gpt2)],
      },
      { model: polish, minRatio: 30, baseline: reference(polish), others: [] },
      { model: llama2, minRatio: 5, baseline: old(llama2), others: [current(llama2)] },
      { model: unknown, minRatio: 5, baseline: old(unknown), others: [] },
      { model: greedy, minRatio: 50, baseline: peer("longest-match", input, greedy), others: [] },
    ];
    const [results, verdicts]: [RaceResult[], string[]] = [[], []];
    for (const { model, minRatio, baseline, others } of races) {
      const race = { title: model.title, baseline, challengers: [...others, ours(input, model)], difference };
      const timings = await runRace(race, settings);
      results.push({ title: model.title, timings });
      verdicts.push(atLeast(`${model.title} against ${baseline.name}`, minRatio, timings.at(-1)?.speedUp));
    }
    return [
      `Input: ${settings.input ?? "the benchmark corpus as Parquet"}, in the page cache. Every document got the same ids in every run. Only the reference script does not sync.`,
      timingsTable(results),
      settings.input ? "The targets apply only to the benchmark corpus." : `Targets:\n${verdicts.join("\n")}`,
    ].join("\n\n");
  },
};
