import { statSync } from "node:fs";
import { GPT2, ourCommand, POLISH, referenceCommand } from "../../interop/pipelines.ts";
import { firstDifference } from "../../interop/shards.ts";
import { ensureCorpus, warm } from "../corpus.ts";
import { pythonPackageVersion } from "../machine.ts";
import { runRace, type Standing } from "../race.ts";
import { megabytes, standingsTable } from "../report.ts";
import type { Suite } from "../suite.ts";

const TOKENIZERS = { "GPT-2": GPT2, "Polish BPE": POLISH };
const OURS = "Shardscope";
const TARGET = { speedUp: 30, anonymousBytes: 500e6 };

function verdict(title: string, { speedUp, peakAnonymousBytes: peak }: Standing): string {
  const speed = speedUp >= TARGET.speedUp ? "met" : "MISSED";
  const memory = peak === undefined ? "unknown" : peak <= TARGET.anonymousBytes ? "met" : "MISSED";
  return `- ${title}: ${TARGET.speedUp}x or more, ${speed}; ${megabytes(TARGET.anonymousBytes)} or less, ${memory}.`;
}

async function chooseInput(own: string | undefined): Promise<{ input: string; label: string }> {
  if (own) return { input: own, label: own };
  const { parquet, text } = await ensureCorpus();
  return { input: parquet, label: `the benchmark corpus, ${megabytes(statSync(text).size)} of text as Parquet` };
}

export const tokenize: Suite = {
  summary: "a corpus to llm.c shards, against the Python reference",
  async run(settings) {
    const { input, label } = await chooseInput(settings.input);
    const bytes = await warm(input);
    const reference = `reference (tokenizers ${pythonPackageVersion("tokenizers")})`;
    const races = [];
    for (const [title, tokenizer] of Object.entries(TOKENIZERS)) {
      const job = { input, tokenizer };
      const race = {
        title,
        baseline: { name: reference, command: (out: string) => referenceCommand(job, out) },
        challengers: [{ name: OURS, command: (out: string) => ourCommand(job, out) }],
        difference: firstDifference,
      };
      races.push({ title, standings: await runRace(race, settings) });
    }
    const verdicts = races.flatMap(({ title, standings }) =>
      standings.filter(({ name }) => name === OURS).map((ours) => verdict(title, ours)),
    );
    return [
      `Input: ${label} (${megabytes(bytes)} on disk), in the page cache.`,
      standingsTable(races),
      "The shards were byte-identical in every run. Our time includes syncing them to disk; the reference does not sync.",
      settings.input ? "The targets apply only to the benchmark corpus." : `Targets:\n${verdicts.join("\n")}`,
    ].join("\n\n");
  },
};
