// Breaks cells into rows of one height, so that scrolling is arithmetic and only the rows on screen are drawn.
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
const JOINING = /[\p{scx=Arabic}\p{scx=Syriac}\p{scx=Nko}]/u;
const MAX_WORD_CELLS = 32;
/** The power to which a gap is raised. At 2, one short row is still traded for many full ones. */
const STRICTNESS = 6;
const graphemes = new Intl.Segmenter();

const startsLine = (before: Cell, cell: Cell): boolean =>
  before.newline || before.kind === "separator" || cell.kind === "separator" || cell.opens === true;

const startsCharacter = (before: Cell, cell: Cell): boolean =>
  cell.text !== "" && !CONTINUES_CHARACTER.test(cell.text) && !before.text.endsWith("\u200d");

const startsWord = (before: Cell, cell: Cell): boolean =>
  /^\s/.test(cell.text) || (cell.text !== "" && /\s$/.test(before.text)) || IDEOGRAPHIC.test(cell.text);

const holdsAt = (cells: Cell[], index: number, test: typeof startsLine): boolean => {
  const [before, cell] = [cells[index - 1], cells[index]];
  return before !== undefined && cell !== undefined && test(before, cell);
};

/**
 * Where a chunk is split between two blocks: at its first line if it has one, else at a word or a character in its
 * middle. Both parts of a line that is cut are then long enough to be spread evenly over their rows.
 */
export function firstBreak(cells: Cell[]): number {
  for (const test of [startsLine, startsWord, startsCharacter]) {
    const from = test === startsLine ? 0 : cells.length / 2;
    const index = cells.findIndex((_, index) => index >= from && holdsAt(cells, index, test));
    if (index >= 0) return index;
  }
  return 0;
}

export const cutsLine = (cells: Cell[], index: number): boolean =>
  cells.length > 0 && !holdsAt(cells, index, startsLine);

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

/** A token wider than a row is split over several. Cutting is slow and such tokens come in runs, hence `cuts`. */
function narrowed(cell: Cell, ruler: Ruler, cuts: Map<string, string[]>): Cell[] {
  if (ruler.measure(cell.text) <= ruler.width) return [cell];
  const parts = cuts.get(cell.text) ?? cutToWidth(cell.text, ruler);
  cuts.set(cell.text, parts);
  return parts.map((text, index) => ({
    ...cell,
    text,
    newline: cell.newline && index === parts.length - 1,
    opens: cell.opens === true && index === 0,
  }));
}

/** The room that each cell takes. Joined letters are narrower than lone ones, so they are measured by the word. */
function advances(line: Cell[], { measure }: Ruler): number[] {
  let word = "";
  return line.map(({ text }) => {
    const joins = JOINING.test(text);
    const before = joins && word.length < MAX_WORD_CELLS && !text.startsWith(" ") ? word : "";
    word = joins ? before + text : "";
    return before === "" ? measure(text) : measure(word) - measure(before);
  });
}

/** Where the row that begins at `start` ends. */
function rowEnd(line: Cell[], widths: number[], start: number, room: number): number {
  let [full, used] = [start, 0];
  for (; full < line.length; full++) {
    used += widths[full] ?? 0;
    if (used > room && full > start) break;
  }
  if (full === line.length) return full;
  for (const test of [startsWord, startsCharacter]) {
    // Backing up further than half way would leave a hole in text that has few spaces.
    for (let end = full; end > (start + full) / 2; end--) if (holdsAt(line, end, test)) return end;
  }
  return full;
}

function filledEnds(line: Cell[], widths: number[], width: number): number[] {
  const ends: number[] = [];
  for (let end = 0; end < line.length; ) {
    end = rowEnd(line, widths, end, width);
    ends.push(end);
  }
  return ends;
}

/**
 * For a line that goes on in the next block, where a short last row would look like the end of a paragraph. Finds the
 * breaks that leave the least in gaps. One inside a word costs as much as half a row left empty.
 */
function evenEnds(line: Cell[], widths: number[], width: number): number[] {
  const best = [{ cost: 0, start: 0 }];
  for (let end = 1; end <= line.length; end++) {
    const natural = end === line.length || holdsAt(line, end, startsWord);
    const penalty = natural ? 0 : holdsAt(line, end, startsCharacter) ? 0.5 ** STRICTNESS : 4;
    const choice = { cost: Number.POSITIVE_INFINITY, start: end - 1 };
    for (let start = end - 1, used = 0; start >= 0; start--) {
      used += widths[start] ?? 0;
      if (used > width && start < end - 1) break;
      const cost = (best[start]?.cost ?? 0) + (1 - used / width) ** STRICTNESS + penalty;
      if (cost < choice.cost) [choice.cost, choice.start] = [cost, start];
    }
    best.push(choice);
  }
  const ends: number[] = [];
  for (let end = line.length; end > 0; end = best[end]?.start ?? 0) ends.push(end);
  return ends.reverse();
}

/** As in Unicode's own rule, the first letter decides. */
export const startsRightToLeft = (text: string): boolean => RIGHT_TO_LEFT.test(text.match(/\p{L}/u)?.[0] ?? "");

function readsRightToLeft(line: Cell[]): boolean {
  const worded = line.find(({ kind, text }) => kind === "text" && /\p{L}/u.test(text));
  return startsRightToLeft(worded?.text ?? "");
}

/** `cut` says that the last line goes on after these cells. */
export function toRows(cells: Cell[], ruler: Ruler, cut = false): Row[] {
  const lines: Cell[][] = [];
  const cuts = new Map<string, string[]>();
  cells.forEach((cell, index) => {
    if (index === 0 || holdsAt(cells, index, startsLine)) lines.push([]);
    lines.at(-1)?.push(...narrowed(cell, ruler, cuts));
  });
  const rows: Row[] = [];
  for (const line of lines) {
    const rightToLeft = readsRightToLeft(line);
    const wrap = cut && line === lines.at(-1) ? evenEnds : filledEnds;
    let start = 0;
    for (const stop of wrap(line, advances(line, ruler), ruler.width)) {
      const taken = line.slice(start, stop);
      const end = Math.max(...taken.map((cell) => cell.end ?? cell.at + cell.ids.length));
      rows.push({ cells: taken, at: taken[0]?.at ?? end, end, rightToLeft });
      start = stop;
    }
  }
  return rows;
}
