import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cliFile } from "../../../build/project.mjs";
import type { MixReport } from "../../../main/contract/index.ts";
import { trainTokens } from "../../../main/presentation/mixing.ts";
import { warm } from "../corpus.ts";
import { measure } from "../measure.ts";
import { type Contender, runRace } from "../race.ts";
import { atLeast, megabytes, type RaceResult, timingsTable, verdict } from "../report.ts";
import { ensureSpliced } from "../spliced.ts";
import type { Suite } from "../suite.ts";

/** Which of the ten train shards each source has. */
const SOURCES = { web: "[0-5]", code: "[6-8]", books: "9" };
const COPY = 'out=$1; shift; mkdir "$out" && for set; do cat "$set"/*.bin; done > "$out/all" && sync "$out/all"';

const ours = (...args: string[]): string[] => [process.execPath, cliFile, ...args];

export const mixing: Suite = {
  summary: "mixing a billion tokens, against a plain copy, from a warm and a cold page cache",
  async run(settings) {
    const spliced = await ensureSpliced(settings.tokens, settings.scratch);
    const sets = Object.keys(SOURCES).map((name) => join(settings.scratch, name));
    // Converting gives them manifests, so that the mix has checksums to verify.
    for (const [name, digits] of Object.entries(SOURCES)) {
      const shards = join(spliced, `spliced_train_00000${digits}.bin`);
      await measure(
        ours("convert", shards, "--tokenizer", "gpt2", "--format", "llmc", "--out", join(settings.scratch, name)),
      );
    }
    const mix = (out: string): string[] =>
      ours("mix", ...sets, "--weights", "60,25,15", "--tokens", `${settings.tokens}`, "--out", out);
    const races: RaceResult[] = [];
    for (const title of ["warm", "cold"]) {
      for (const set of sets) await warm(set);
      const contender = (name: string, command: Contender["command"]): Contender => ({
        name,
        unchecked: true,
        command(out) {
          if (title === "cold")
            execFileSync(process.execPath, [cliFile, "pages", ...sets, "--evict"], { stdio: "ignore" });
          return command(out);
        },
      });
      const baseline = contender("cat and sync", (out) => ["sh", "-c", COPY, "sh", out, ...sets]);
      const timings = await runRace(
        { title, baseline, challengers: [contender("mix", mix)], difference: () => undefined },
        settings,
      );
      races.push({ title, timings });
    }
    const [out, printed] = [join(settings.scratch, "mix"), join(settings.scratch, "report")];
    await measure([...mix(out), "--json"], printed);
    const { sources } = JSON.parse(readFileSync(printed, "utf8")) as MixReport;
    const miss = Math.max(
      ...sources.map(({ tokens, weight }) => 100 * Math.abs(tokens / trainTokens(sources) - weight)),
    );
    for (const folder of [out, ...sets]) rmSync(folder, { recursive: true });
    const { speedUp, peakAnonymousBytes } = races[0]?.timings[1] ?? {};
    const targets = [
      atLeast("warm", 0.333, speedUp),
      verdict(
        "500 MB or less",
        megabytes(peakAnonymousBytes),
        (peakAnonymousBytes ?? Number.POSITIVE_INFINITY) <= 500e6,
      ),
      verdict("shares within 0.5 points", `${miss.toPrecision(1)} points`, miss <= 0.5),
    ];
    return `${timingsTable(races)}\n\nTargets:\n${targets.join("\n")}`;
  },
};
