import type { Ruler } from "./rows.ts";

const REMEMBERED = 50_000;
/** Room for the newline sign, and for a word that is cut where its letters were joined. */
const SLACK = 24;

export function fontOf(element: HTMLElement): string {
  const { fontSize, fontFamily } = getComputedStyle(element);
  return `${fontSize} ${fontFamily}`;
}

/** Measures text as `element` would draw it, fallback fonts included. */
export function rulerFor(element: HTMLElement): Ruler {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (!context) throw new Error("No canvas to measure text with");
  context.font = fontOf(element);
  const widths = new Map<string, number>();
  return {
    width: Math.max(SLACK, element.clientWidth - SLACK),
    measure(text) {
      let width = widths.get(text);
      if (width === undefined) {
        if (widths.size >= REMEMBERED) widths.clear();
        width = context.measureText(text.replaceAll("\t", "    ")).width;
        widths.set(text, width);
      }
      return width;
    },
  };
}
