import type { Hit, Query, TokenWindow } from "../../../main/contract/index.ts";

/** Replaces invalid bytes. It is a lone surrogate, so no search text matches it. */
const NO_TEXT = "\ud800";

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** As the engine matches: the text as it was typed, or with each character composed or decomposed. */
export function eitherForm(text: string): string {
  const character = (whole: string): string =>
    whole === whole.normalize("NFD") ? literal(whole) : `(?:${literal(whole)}|${literal(whole.normalize("NFD"))})`;
  const pattern = Array.from(text.normalize("NFC"), character).join("");
  return text === text.normalize("NFC") ? pattern : `${literal(text)}|${pattern}`;
}

/** The positions of the tokens that hits touch. The list of hits may be far from here, or cut short. */
export function highlights({ at, ids, pieces }: TokenWindow, query: Query): Set<number> {
  const touched = new Set<number>();
  const touch = (first: number, count: number): void => {
    for (let index = 0; index < count; index++) touched.add(first + index);
  };
  if (query.kind === "ids") {
    for (const start of ids.keys()) {
      if (query.ids.every((id, index) => ids[start + index] === id)) touch(at + start, query.ids.length);
    }
  } else if (query.kind === "id-range") {
    for (const [index, id] of ids.entries()) if (id >= query.first && id <= query.last) touch(at + index, 1);
  } else if (query.kind === "text") {
    const texts = pieces.map(({ kind, text }) => (kind === "invalid" || kind === "unknown" ? NO_TEXT : text));
    const owners = pieces.flatMap((piece, index) => Array.from({ length: texts[index]?.length ?? 0 }, () => piece));
    // Looking ahead finds overlapping hits too.
    const pattern = new RegExp(`(?=(${eitherForm(query.text)}))`, query.ignoreCase ? "giu" : "gu");
    for (const { index, 1: text = "" } of texts.join("").matchAll(pattern)) {
      for (const piece of owners.slice(index, index + text.length)) touch(piece.at, piece.count);
    }
  }
  return touched;
}

/** The positions from `start` up to `end` that these hits cover. */
export function listedPositions(hits: Hit[], start: number, end: number): Set<number> {
  const covered = new Set<number>();
  for (const { at, tokens } of hits) {
    for (let position = Math.max(at, start); position < Math.min(at + tokens, end); position++) covered.add(position);
  }
  return covered;
}
