// Breaks cells into rows of one height, so that scrolling is arithmetic and only the rows on show are drawn.
import type { Cell } from "../../tokens/cells.ts";

export interface Row {
  /** Never empty. */
  cells: Cell[];
  /** Position of its first token, and of the one after its last. */
  at: number;
  end: number;
  rightToLeft: boolean;
}

export interface Ruler {
  /** The room in a row, in the unit of `measure`. */
  width: number;
  measure(text: string): number;
}

const CONTINUES_CHARACTER = /^(?:[\p{M}\p{Emoji_Modifier}]|\u200d)/u;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/u;
const IDEOGRAPHIC = /^[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const graphemes = new Intl.Segmenter();

const startsLine = (before: Cell, cell: Cell): boolean =>
  before.newline || before.kind === "separator" || cell.kind === "separator";

const startsCharacter = (before: Cell, cell: Cell): boolean =>
  cell.text !== "" && !CONTINUES_CHARACTER.test(cell.text) && !before.text.endsWith("\u200d");

const startsWord = (before: Cell, cell: Cell): boolean =>
  /^\s/.test(cell.text) || (cell.text !== "" && /\s$/.test(before.text)) || IDEOGRAPHIC.test(cell.text);

const holdsAt = (cells: Cell[], index: number, test: typeof startsLine): boolean => {
  const [before, cell] = [cells[index - 1], cells[index]];
  return before !== undefined && cell !== undefined && test(before, cell);
};

/** The first index at which a new row looks natural: at a line if there is one, else a word, else a character. */
export function firstBreak(cells: Cell[]): number {
  for (const test of [startsLine, startsWord, startsCharacter]) {
    const index = cells.findIndex((_, index) => holdsAt(cells, index, test));
    if (index >= 0) return index;
  }
  return 0;
}

function cutToWidth(text: string, { width, measure }: Ruler): string[] {
  const parts: string[] = [];
  let [part, used] = ["", 0];
  for (const { segment } of graphemes.segment(text)) {
    if (part !== "" && used + measure(segment) > width) {
      parts.push(part);
      [part, used] = ["", 0];
    }
    part += segment;
    used += measure(segment);
  }
  return [...parts, part];
}

/** A token wider than a row is dealt out over several. Cutting is slow and such tokens come in runs, hence `cuts`. */
function narrowed(cell: Cell, ruler: Ruler, cuts: Map<string, string[]>): Cell[] {
  if (ruler.measure(cell.text) <= ruler.width) return [cell];
  const parts = cuts.get(cell.text) ?? cutToWidth(cell.text, ruler);
  cuts.set(cell.text, parts);
  return parts.map((text, index) => ({ ...cell, text, newline: cell.newline && index === parts.length - 1 }));
}

/** Where the row that begins at `start` ends. */
function rowEnd(line: Cell[], start: number, { width, measure }: Ruler): number {
  let [full, used] = [start, 0];
  for (; full < line.length; full++) {
    used += measure(line[full]?.text ?? "");
    if (used > width && full > start) break;
  }
  if (full === line.length) return full;
  for (const test of [startsWord, startsCharacter]) {
    // Backing up further than half way would leave a hole in text that has few spaces.
    for (let end = full; end > (start + full) / 2; end--) if (holdsAt(line, end, test)) return end;
  }
  return full;
}

/** As in Unicode's own rule, the first letter decides. */
function readsRightToLeft(line: Cell[]): boolean {
  const worded = line.find(({ kind, text }) => kind === "text" && /\p{L}/u.test(text));
  return RIGHT_TO_LEFT.test(worded?.text.match(/\p{L}/u)?.[0] ?? "");
}

export function toRows(cells: Cell[], ruler: Ruler): Row[] {
  const lines: Cell[][] = [];
  const cuts = new Map<string, string[]>();
  cells.forEach((cell, index) => {
    if (index === 0 || holdsAt(cells, index, startsLine)) lines.push([]);
    lines.at(-1)?.push(...narrowed(cell, ruler, cuts));
  });
  const rows: Row[] = [];
  for (const line of lines) {
    const rightToLeft = readsRightToLeft(line);
    for (let start = 0; start < line.length; ) {
      const taken = line.slice(start, rowEnd(line, start, ruler));
      const end = Math.max(...taken.map(({ at, ids }) => at + ids.length));
      rows.push({ cells: taken, at: taken[0]?.at ?? end, end, rightToLeft });
      start += taken.length;
    }
  }
  return rows;
}
