import type { InputPreview, Preview } from "../../../main/contract/index.ts";

export interface InputRow {
  path: string;
  /** For a file in a folder, its path from there. */
  name: string;
  /** Whether it is one of the form's inputs, and not a file that was found in one. */
  isGiven: boolean;
  /** Null for a folder, and for a file that the preview does not list. */
  file: InputPreview | null;
}

const lastPart = (path: string): string => path.split(/[\\/]/).findLast((part) => part !== "") ?? path;

const withoutSlash = (folder: string): string => folder.replace(/[\\/]$/, "");

export function isInside(path: string, folder: string): boolean {
  const start = withoutSlash(folder);
  return path.startsWith(start) && /[\\/]/.test(path.charAt(start.length));
}

/** Each input, followed by the files in it. Files that only a pattern or another spelling names come last. */
export function inputRows(inputs: string[], files: InputPreview[]): InputRow[] {
  const unlisted = new Map(files.map((file) => [file.file, file]));
  const take = (path: string, name: string, isGiven: boolean): InputRow => {
    const file = unlisted.get(path) ?? null;
    unlisted.delete(path);
    return { path, name, isGiven, file };
  };
  const given = inputs.map((path) => take(path, lastPart(path), true));
  const rows = given.flatMap((row) => {
    const inside = [...unlisted.keys()].filter((path) => isInside(path, row.path));
    return [row, ...inside.map((path) => take(path, path.slice(withoutSlash(row.path).length + 1), false))];
  });
  return [...rows, ...[...unlisted.keys()].map((path) => take(path, lastPart(path), false))];
}

/**
 * The inputs that leave out a row: a folder that holds it gives way to its other files. Null if nothing would be left,
 * or if the files are not all known.
 */
export function inputsWithout(
  { path, isGiven }: InputRow,
  inputs: string[],
  preview: Pick<Preview, "files" | "inputs"> | null,
): string[] | null {
  const files = preview && preview.files === preview.inputs.length ? preview.inputs.map(({ file }) => file) : null;
  const holders = files ? inputs.filter((input) => isInside(path, input)) : [];
  if (!isGiven && holders.length === 0) return null;
  const rest = inputs
    .flatMap((input) => (holders.includes(input) ? (files ?? []).filter((file) => isInside(file, input)) : [input]))
    .filter((input) => input !== path && !(holders.length > 0 && isInside(input, path)));
  return rest.length > 0 ? [...new Set(rest)] : null;
}
