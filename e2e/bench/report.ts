import type { Standing } from "./race.ts";

export function megabytes(bytes: number | undefined): string {
  return bytes === undefined ? "unknown" : `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

/** Markdown that lines up in a terminal too, so that it can go into the docs as it is. */
export function table(head: string[], rows: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => `| ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

export function standingsTable(races: { title: string; standings: Standing[] }[]): string {
  return table(
    ["Job", "Program", "Median", "Range", "Speed", "Peak anonymous memory"],
    races.flatMap(({ title, standings }) =>
      standings.map((standing) => [
        title,
        standing.name,
        `${standing.medianSeconds.toFixed(2)} s`,
        `${standing.fastestSeconds.toFixed(2)}-${standing.slowestSeconds.toFixed(2)} s`,
        `${standing.speedUp.toFixed(1)}x`,
        megabytes(standing.peakAnonymousBytes),
      ]),
    ),
  );
}
