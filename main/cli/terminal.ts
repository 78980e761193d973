// Writing to the terminal. File names and dataset text may hold escape sequences, so all of it goes through `visible`.

import type { Failure } from "../contract/index.ts";
import { type DataTable, toCsv } from "../presentation/csv.ts";
import { visible } from "../presentation/wording.ts";

const SGR = { bold: "1", dim: "2", red: "1;31", amber: "1;33", green: "32", accent: "36", inverse: "7" } as const;

export type Style = (look: keyof typeof SGR, text: string) => string;

function styleFor(stream: () => NodeJS.WriteStream): Style {
  return (look, text) => {
    const coloured = stream().isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
    return coloured && text !== "" ? `\x1b[${SGR[look]}m${text}\x1b[0m` : text;
  };
}

export const style = styleFor(() => process.stdout);
export const errorStyle = styleFor(() => process.stderr);

/** Untrusted text that has to stay on its line. */
export function oneLine(text: string): string {
  return visible(text).replaceAll("\n", "␊");
}

export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join("\n")}\n`);
}

/** Escapes what JSON leaves as it is and a terminal would act on. */
export function jsonForTerminal(json: string): string {
  const steering = /[\u007f-\u009f\p{Bidi_Control}\u2028\u2029]/gu;
  return json.replace(steering, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function printJson(value: unknown): void {
  print(jsonForTerminal(JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0)));
}

/** A file or a pipe gets every character as it is. */
export function printCsv(data: DataTable): void {
  const csv = toCsv(data);
  process.stdout.write(process.stdout.isTTY ? visible(csv.replaceAll("\r\n", "\n")) : csv);
}

export function tell(severity: "warning" | "note", messages: string[]): void {
  const label = errorStyle(severity === "note" ? "accent" : "amber", `${severity}:`);
  for (const message of messages) process.stderr.write(`${label} ${oneLine(message)}\n`);
}

export function printFailure({ code, message, hint }: Failure): void {
  process.stderr.write(`${errorStyle("red", `error[${code}]`)} ${oneLine(message)}\n  ${oneLine(hint)}\n`);
}

/** Lines up columns of plain text. `alignment` has an `l` or an `r` for each. */
export function table(alignment: string, rows: string[][]): string[] {
  const widths = [...alignment].map((_, column) =>
    rows.reduce((max, row) => Math.max(max, row[column]?.length ?? 0), 0),
  );
  const padded = (cell: string, column: number): string =>
    alignment[column] === "r" ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => `  ${row.map(padded).join("  ")}`.trimEnd());
}

/** `shardscope show ... | head` is no error, and a job outlives the reader of its progress. */
export function quitQuietlyOnClosedPipe(): void {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") process.exit();
    printFailure({
      code: "unwritable",
      message: `The result cannot be written: ${error.message}.`,
      hint: "Send it somewhere else.",
    });
    process.exit(2);
  });
}
