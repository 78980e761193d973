import { type PointerEvent, type RefObject, useEffect, useRef } from "react";
import { select, useNavigation } from "../../store/navigation.ts";
import type { Span } from "../../store/place.ts";

/** Rows a frame, for each pixel that the pointer is past an edge. */
const EDGE_SPEED = 0.02;

export function spanDrawnBy(target: EventTarget | null | undefined): Span | null {
  if (!(target instanceof HTMLElement) || !target.dataset.at) return null;
  const at = Number(target.dataset.at);
  return { at, end: at + Number(target.dataset.tokens ?? 1) };
}

function nearest(elements: Iterable<Element>, distance: (box: DOMRect) => number): Element | undefined {
  const measured = Array.from(elements, (element) => ({ element, away: distance(element.getBoundingClientRect()) }));
  return measured.sort((a, b) => a.away - b.away)[0]?.element;
}

function spanNear(viewport: HTMLElement, x: number, y: number): Span | null {
  const row = nearest(viewport.querySelectorAll(".text-row"), ({ top, bottom }) => Math.max(top - y, y - bottom));
  return spanDrawnBy(
    nearest(row?.querySelectorAll(".token") ?? [], ({ left, right }) => Math.max(left - x, x - right)),
  );
}

/** Selects by position, since the page's own selection would be lost with the rows that scroll away. */
export function useDragSelection(viewport: RefObject<HTMLElement | null>, scroll: (rows: number) => void) {
  const dragging = useRef<AbortController>(null);
  useEffect(() => () => dragging.current?.abort(), []);

  return (event: PointerEvent): void => {
    const element = viewport.current;
    const pressed = element && event.button === 0 && spanNear(element, event.clientX, event.clientY);
    if (!pressed) return;
    const anchor = (event.shiftKey && useNavigation.getState().selection?.anchor) || pressed;
    select({ anchor, head: pressed });
    dragging.current?.abort();
    const drag = new AbortController();
    dragging.current = drag;
    let pointer: { clientX: number; clientY: number } | null = null;

    const extend = (): void => {
      const head = pointer && spanNear(element, pointer.clientX, pointer.clientY);
      if (head && head.at !== useNavigation.getState().selection?.head.at) select({ anchor, head });
    };
    // On every frame, because the text may move under a pointer that does not.
    const follow = (): void => {
      if (drag.signal.aborted) return;
      const { top, bottom } = element.getBoundingClientRect();
      const past = pointer ? Math.min(0, pointer.clientY - top) + Math.max(0, pointer.clientY - bottom) : 0;
      if (past !== 0) scroll(past * EDGE_SPEED);
      extend();
      requestAnimationFrame(follow);
    };
    const move = (moved: MouseEvent): void => {
      pointer = moved;
    };
    const release = (): void => {
      extend();
      drag.abort();
    };
    addEventListener("pointermove", move, { signal: drag.signal });
    for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, release, { signal: drag.signal });
    follow();
  };
}
