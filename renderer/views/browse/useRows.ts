import { type RefObject, useEffect, useState } from "react";
import type { Failure, Outcome } from "../../../main/contract/index.ts";
import type { Cell } from "../../tokens/cells.ts";
import { Reader, type Viewport } from "./reader.ts";
import { fontOf, rulerFor } from "./ruler.ts";
import { SmoothScroller } from "./smooth-scroll.ts";

/** In pixels. The line height of `.token-text`. */
export const ROW_HEIGHT = 22;

export interface Controls {
  reader: Reader;
  scroller: SmoothScroller;
  seekShare(share: number): void;
}

/** Something to scroll through. Its positions may count tokens or bytes. */
export interface RowSource {
  length: number;
  /** Aborted once it is closed or lost, which is announced elsewhere. */
  signal: AbortSignal;
  start(): number;
  read(at: number, count: number): Promise<Outcome<Cell[]>>;
  onVisibleRange?(frame: Viewport): void;
  onFailure?(failure: Failure): void;
}

/** Drives a `Reader` for a column of text that is as large as `column`. A new `source` starts it afresh. */
export function useRows(source: RowSource, column: RefObject<HTMLElement | null>) {
  const [controls, setControls] = useState<Controls | null>(null);
  const [frame, setFrame] = useState<Viewport | null>(null);
  const [failure, setFailure] = useState<Failure | null>(null);
  const [height, setHeight] = useState(1);

  useEffect(() => {
    const element = column.current;
    if (!element) return;
    let live = true;
    let lastFailure: Failure | null = null;
    const rowsHigh = (): number => Math.max(1, element.clientHeight / ROW_HEIGHT);
    const reader = new Reader({
      tokens: source.length,
      at: source.start(),
      ruler: rulerFor(element),
      height: rowsHigh(),
      async read(at, count) {
        source.signal.throwIfAborted();
        const outcome = await source.read(at, count);
        if (outcome.ok) return outcome.value;
        lastFailure = outcome.failure;
        if (live) source.onFailure?.(outcome.failure);
        throw new Error(outcome.failure.message);
      },
      show(frame) {
        if (!live) return;
        setFrame(frame);
        setFailure(null);
        source.onVisibleRange?.(frame);
      },
      fail(error) {
        if (!live || source.signal.aborted) return;
        setFailure(lastFailure ?? { code: "internal", message: String(error), hint: "Please report this." });
      },
    });
    const scroller = new SmoothScroller((rows) => void reader.scroll(rows));
    const observer = new ResizeObserver(() => {
      setHeight(rowsHigh());
      void reader.resize(rulerFor(element), rowsHigh());
    });
    observer.observe(element);
    const seekShare = (share: number): void => {
      scroller.stop();
      void reader.seekShare(share);
    };
    setControls({ reader, scroller, seekShare });
    // Until this font has loaded, a canvas measures Arabic in another.
    void document.fonts.load(fontOf(element), "ع").then(
      () => (live ? reader.resize(rulerFor(element), rowsHigh()) : undefined),
      () => null,
    );
    return () => {
      live = false;
      observer.disconnect();
      scroller.stop();
    };
  }, [source, column]);

  return { controls, frame, failure, height };
}
