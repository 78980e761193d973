// Scrolling rows by wheel and by key.
import type { KeyboardEvent, WheelEvent } from "react";
import { type Controls, ROW_HEIGHT } from "./useRows.ts";

/** Smaller wheel steps come from a touchpad, which is smooth already. */
const NOTCH_PIXELS = 50;

/** `height` is in rows. */
export function scrollByWheel({ deltaY, deltaMode }: WheelEvent, { reader, scroller }: Controls, height: number): void {
  const rows = deltaY * ([1 / ROW_HEIGHT, 1, height][deltaMode] ?? 1);
  if (Math.abs(rows) * ROW_HEIGHT < NOTCH_PIXELS) void reader.scroll(rows);
  else scroller.by(rows);
}

export function scrollAction(event: KeyboardEvent, controls: Controls, height: number): (() => void) | undefined {
  const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
  const { scroller, seekShare } = controls;
  const page = Math.max(1, Math.floor(height) - 2);
  const withCommand = ctrlKey || metaKey;
  const share = ({ Home: 0, End: 1, ...(withCommand && { ArrowUp: 0, ArrowDown: 1 }) } as Record<string, number>)[key];
  const steps: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
  const rows = key === " " ? (shiftKey ? -page : page) : steps[key];
  if (altKey) return undefined;
  if (share !== undefined) return () => seekShare(share);
  return rows === undefined || withCommand ? undefined : () => scroller.by(rows);
}
