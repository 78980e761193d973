import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { announce, TaskFailure } from "../../build/failure.mjs";
import { type Measurement, measure } from "./measure.ts";
import type { BenchSettings } from "./suite.ts";

export interface Contender {
  name: string;
  /** The command that writes its answer to `out`, a path that does not exist yet. */
  command(out: string): string[];
  /** Whether it prints its answer instead, which is then kept at `out`. */
  prints?: boolean;
  /** For one that does other work than the baseline, or none: its answer is not compared. */
  unchecked?: boolean;
}

export interface Race {
  title: string;
  /** The one whose answer is right by definition, and whose speed is the unit. */
  baseline: Contender;
  challengers: Contender[];
  /** A file in which each leaves the seconds of the part that counts, when that is not its whole run. */
  ownClock?: string;
  /** Says how one answer differs from another, or nothing if they are equal. */
  difference(found: string, expected: string): string | undefined;
}

export interface Timing {
  name: string;
  medianSeconds: number;
  fastestSeconds: number;
  slowestSeconds: number;
  /** The baseline's median time over this one's. */
  speedUp: number;
  peakAnonymousBytes: number | undefined;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1);
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

function timing(name: string, runs: Measurement[], baseline: Measurement[]): Timing {
  const times = runs.map(({ seconds }) => seconds);
  return {
    name,
    medianSeconds: median(times),
    fastestSeconds: Math.min(...times),
    slowestSeconds: Math.max(...times),
    speedUp: median(baseline.map(({ seconds }) => seconds)) / median(times),
    peakAnonymousBytes: Math.max(...runs.map((run) => run.peakAnonymousBytes ?? 0)) || undefined,
  };
}

/**
 * Contenders take turns, so that a machine whose speed drifts slows them alike, and every answer of every round is
 * checked. The baseline's timing comes first.
 */
export async function runRace(race: Race, { runs, scratch }: BenchSettings): Promise<Timing[]> {
  const baseline = { ...race.baseline, measurements: [] as Measurement[] };
  const field = [baseline, ...race.challengers.map((each) => ({ ...each, measurements: [] as Measurement[] }))];
  for (let round = 1; round <= runs; round += 1) {
    const folder = mkdtempSync(join(scratch, "round-"));
    const outputOf = (contender: (typeof field)[number]): string => join(folder, String(field.indexOf(contender)));
    // The baseline runs last: it may not sync its output, and the next in line would pay for the writing.
    for (const contender of field.toReversed()) {
      const out = outputOf(contender);
      const measurement = await measure(contender.command(out), contender.prints ? out : undefined);
      if (race.ownClock) measurement.seconds = Number(readFileSync(join(out, race.ownClock), "utf8"));
      contender.measurements.push(measurement);
      announce(`${race.title}, run ${round} of ${runs}: ${contender.name} took ${measurement.seconds.toFixed(2)} s.`);
    }
    for (const challenger of field.slice(1).filter(({ unchecked }) => !unchecked)) {
      const difference = race.difference(outputOf(challenger), outputOf(baseline));
      if (difference) {
        throw new TaskFailure(`${race.title}: ${challenger.name} and ${baseline.name} disagree: ${difference}.`);
      }
    }
    rmSync(folder, { recursive: true, force: true });
  }
  return field.map(({ name, measurements }) => timing(name, measurements, baseline.measurements));
}
