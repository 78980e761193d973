import type { KeyboardEvent } from "react";
import { copySelection } from "../../store/clipboard.ts";
import { selectDocument } from "../../store/documents.ts";
import { select, useNavigation } from "../../store/navigation.ts";
import type { Span } from "../../store/place.ts";
import { covers } from "../../tokens/cells.ts";
import type { Viewport } from "./reader.ts";
import { scrollAction } from "./scrolling.ts";
import type { Controls } from "./useRows.ts";

interface View extends Controls {
  frame: Viewport;
  /** In rows. */
  height: number;
  tokens: number;
}

/** A character that is split over tokens is one step. */
function spanAt({ rows }: Viewport, at: number): Span {
  const cells = rows.flatMap(({ row }) => row.cells.filter((cell) => covers(cell, at)));
  return { at: cells[0]?.at ?? at, end: Math.max(at + 1, ...cells.map((cell) => cell.at + cell.ids.length)) };
}

function stepSelection({ frame, reader, tokens }: View, step: 1 | -1, extend: boolean): void {
  const { selection } = useNavigation.getState();
  const from = selection?.head;
  const goesOn = from && (extend || (from.end >= frame.at && from.at <= frame.end));
  const next = !goesOn ? frame.at : step > 0 ? spanAt(frame, from.end - 1).end : spanAt(frame, from.at).at - 1;
  const head = spanAt(frame, Math.max(0, Math.min(tokens - 1, next)));
  select({ anchor: (extend && selection?.anchor) || head, head });
  if (head.at < (frame.rows[1]?.row.at ?? 0)) void reader.seek(head.at, 0);
  else if (head.at >= (frame.rows.at(-1)?.row.at ?? 0)) void reader.seek(head.at, 1);
}

/** What a key does in the text. The keys that it leaves alone go on to the menu. */
export function keyAction(event: KeyboardEvent, view: View): (() => unknown) | undefined {
  const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
  const withCommand: Record<string, () => unknown> = {
    a: selectDocument,
    c: () => copySelection(shiftKey ? "ids" : "text"),
  };
  const alone: Record<string, () => unknown> = {
    ArrowRight: () => stepSelection(view, 1, shiftKey),
    ArrowLeft: () => stepSelection(view, -1, shiftKey),
    Escape: () => select(null),
  };
  if (altKey) return undefined;
  return (ctrlKey || metaKey ? withCommand[key.toLowerCase()] : alone[key]) ?? scrollAction(event, view, view.height);
}
