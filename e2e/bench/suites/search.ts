import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cliFile } from "../../../build/project.mjs";
import { outputOf } from "../../../build/subprocess.mjs";
import { gpt2, ours } from "../contenders.ts";
import { ensureLargeCorpus, warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { type Contender, runRace } from "../race.ts";
import { atLeast, type RaceResult, timingsTable } from "../report.ts";
import type { Suite } from "../suite.ts";

/** None holds a character that JSON escapes, so the corpus's files have the same hits as its text. */
const QUERIES = [
  { title: "A rare word", text: "penguin", flags: [], ofStats: 1 },
  { title: "A frequent name", text: "spin_lock_irqsave", flags: [], ofStats: 1 },
  { title: "Ignoring case", text: "interrupt handler", flags: ["--ignore-case"], ofStats: 1 / 1.4 },
  { title: "A regular expression", text: "mutex_[a-z]+lock_[a-z]+", flags: ["--regex"], ofRipgrep: 1 / 3 },
];

const printing = (name: string, command: string[]): Contender => ({ name, command: () => command, prints: true });

function difference(foundAt: string, expectedAt: string): string | undefined {
  const { count }: { count: number } = JSON.parse(readFileSync(foundAt, "utf8"));
  const counts = readFileSync(expectedAt, "utf8").trim().split("\n");
  const expected = counts.reduce((sum, line) => sum + Number(line), 0);
  return count === expected ? undefined : `${count} hits against ${expected}`;
}

export const search: Suite = {
  summary: "searching the large corpus's shards, against stats and against ripgrep on its text",
  async run(settings) {
    const ripgrep = outputOf(["rg", "--version"])?.split("\n")[0];
    if (!ripgrep) return "Not run. Install ripgrep first.";
    const [corpus, set] = [await ensureLargeCorpus(), join(settings.scratch, "searched")];
    await measure(ours(corpus, gpt2).command(set));
    await Promise.all([warm(corpus), warm(set)]);
    const command = (...args: string[]) => [process.execPath, cliFile, ...args, "--json"];
    const stats = { ...printing("stats --no-cache", command("stats", set, "--no-cache")), unchecked: true };
    const [races, targets]: [RaceResult[], string[]] = [[], []];
    for (const { title, text, flags, ofStats, ofRipgrep } of QUERIES) {
      const own = flags.filter((flag) => flag !== "--regex");
      const baseline = printing(ripgrep, ["rg", "--count-matches", "--no-filename", ...own, text, corpus]);
      const challengers = [printing("Shardscope", command("search", set, text, ...flags)), stats];
      const timings = await runRace({ title, baseline, challengers, difference }, settings);
      const [, speed = 0, statsSpeed = 0] = timings.map(({ speedUp }) => speedUp);
      races.push({ title, timings });
      if (ofStats) targets.push(atLeast(`${title}, against stats`, Number(ofStats.toFixed(2)), speed / statsSpeed));
      if (ofRipgrep) targets.push(atLeast(`${title}, against ripgrep`, Number(ofRipgrep.toFixed(2)), speed));
    }
    return [timingsTable(races), "In every run, the hits were as many as ripgrep's.", targets.join("\n")].join("\n\n");
  },
};
