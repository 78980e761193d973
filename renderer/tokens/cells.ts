import type { PieceKind, TokenWindow } from "../../main/contract/index.ts";
import { visible } from "../../main/presentation/wording.ts";

/** A token, or the part of one that lies on one line, ready to draw. */
export interface Cell {
  at: number;
  /** More than one when a character is split over tokens. */
  ids: number[];
  /** "id" is an ordinary token, drawn as its number. */
  kind: PieceKind | "id";
  /** Safe to show, and without the newline. */
  text: string;
  newline: boolean;
  /** Whether an index begins a document here, where no separator shows it. */
  opens?: boolean;
  /** Whether a mask leaves it out of the loss. */
  untrained?: boolean;
  /** Only where positions count bytes: the position after it, and the index of its background colour. */
  end?: number;
  turn?: number;
}

/** One cell of one width for each id. `separator` marks documents when there is no tokenizer to say which pieces do. */
export function toIdCells(window: TokenWindow, separator: number | null, digits: number): Cell[] {
  const { at: start, ids, pieces } = window;
  const remarkable = new Map(pieces.filter(({ kind }) => kind !== "text").map(({ at, kind }) => [at, kind]));
  const cells = ids.map(
    (id, index): Cell => ({
      at: start + index,
      ids: [id],
      kind: id === separator ? "separator" : (remarkable.get(start + index) ?? "id"),
      text: ` ${String(id).padStart(digits)} `,
      newline: false,
    }),
  );
  return withMask(withDocumentStarts(cells, window), window);
}

/** A token may be several cells, and only its first opens a document. */
function withDocumentStarts(cells: Cell[], { starts = [] }: TokenWindow): Cell[] {
  const pending = new Set(starts);
  return pending.size === 0 ? cells : cells.map((cell) => (pending.delete(cell.at) ? { ...cell, opens: true } : cell));
}

/** Cells and runs both rise, so one pass does. A character split over tokens goes by its first. */
function withMask(cells: Cell[], { untrained = [] }: TokenWindow): Cell[] {
  if (untrained.length === 0) return cells;
  let run = 0;
  const masked = cells.map((cell) => {
    while (cell.at >= (untrained[run]?.[1] ?? Infinity)) run += 1;
    return cell.at >= (untrained[run]?.[0] ?? Infinity) ? { ...cell, untrained: true } : cell;
  });
  // Separators that pad a row would each get a line and a rule. Only the last of a run keeps them.
  const pads = (cell?: Cell): boolean => cell?.kind === "separator" && cell.untrained === true;
  return masked.map((cell, index) => (pads(cell) && pads(masked[index + 1]) ? { ...cell, kind: "special" } : cell));
}

/** Ids stand in for the text when there is no tokenizer. */
export function toCells(window: TokenWindow, separator: number | null = null): Cell[] {
  const { at: start, ids, pieces } = window;
  if (pieces.length === 0) return toIdCells(window, separator, 0);
  const cells = pieces.flatMap(({ at, count, kind, text }): Cell[] => {
    const cell = { at, ids: ids.slice(at - start, at - start + count), kind, newline: false };
    if (kind === "invalid") return [{ ...cell, text: `‹${text}›` }];
    if (kind === "unknown") return [{ ...cell, text: `‹id ${text}›` }];
    if (kind !== "text") return [{ ...cell, text: visible(text).replaceAll("\n", "↵") }];
    const lines = visible(text).split("\n");
    return lines
      .map((line, index) => ({ ...cell, text: line, newline: index < lines.length - 1 }))
      .filter((part) => part.text !== "" || part.newline || lines.length === 1);
  });
  return withMask(withDocumentStarts(cells, window), window);
}

export function covers(cell: Cell, at: number | null): boolean {
  return at !== null && at >= cell.at && at < cell.at + cell.ids.length;
}

export function isDamaged({ kind }: Cell): boolean {
  return kind === "invalid" || kind === "unknown";
}
