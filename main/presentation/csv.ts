// RFC 4180, for tables whose cells come from the data and will be opened in a spreadsheet.

export type Field = string | number | null;

/** Spreadsheets may skip blanks before a formula's sign, and some take its full-width form. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r'])/;

/** Text that begins with an apostrophe gets a second one, so removing a first apostrophe always undoes the guard. */
function cell(field: Field): string {
  if (typeof field !== "string") return String(field ?? "");
  return `"${FORMULA.test(field) ? "'" : ""}${field.replaceAll('"', '""')}"`;
}

export interface DataTable<Column extends string = string> {
  columns: readonly Column[];
  rows: ReadonlyArray<Record<Column, Field>>;
}

export function toCsv<Column extends string>({ columns, rows }: DataTable<Column>): string {
  const lines = rows.map((row) => columns.map((column) => cell(row[column])).join(","));
  return `${[columns.join(","), ...lines].join("\r\n")}\r\n`;
}
