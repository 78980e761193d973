import type { Timing } from "./race.ts";

export function megabytes(bytes: number | undefined): string {
  return bytes === undefined ? "unknown" : `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

/** Markdown that lines up in a terminal too, so that it can go into the docs as it is. */
export function table(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => `| ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

export interface RaceResult {
  title: string;
  timings: Timing[];
}

/** A line of a list of targets. */
export function verdict(target: string, measured: string, isMet: boolean): string {
  return `- ${target}: ${measured}, ${isMet ? "met" : "MISSED"}.`;
}

export function atLeast(title: string, minRatio: number, ratio = 0): string {
  return verdict(`${title}, ${minRatio}x or more`, `${ratio.toFixed(2)}x`, ratio >= minRatio);
}

export function timingsTable(races: RaceResult[]): string {
  return table(
    ["Job", "Program", "Median", "Range", "Speed", "Peak anonymous memory"],
    races.flatMap(({ title, timings }) =>
      timings.map((timing) => [
        title,
        timing.name,
        `${timing.medianSeconds.toFixed(2)} s`,
        `${timing.fastestSeconds.toFixed(2)}-${timing.slowestSeconds.toFixed(2)} s`,
        `${timing.speedUp.toFixed(timing.speedUp < 10 ? 2 : 1)}x`,
        megabytes(timing.peakAnonymousBytes),
      ]),
    ),
  );
}
