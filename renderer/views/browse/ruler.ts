import type { Ruler } from "./rows.ts";

const REMEMBERED = 50_000;
/** Room for the newline sign, and for joined letters that come out wider than the sum of their tokens. */
const SLACK = 24;

/** Measures text as `element` would draw it, fallback fonts included. */
export function rulerFor(element: HTMLElement): Ruler {
  const { fontSize, fontFamily } = getComputedStyle(element);
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  if (!context) throw new Error("No canvas to measure text with");
  context.font = `${fontSize} ${fontFamily}`;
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
