import { type RefObject, useEffect, useEffectEvent, useState } from "react";
import type { Failure } from "../../../main/contract/index.ts";
import { call } from "../../client.ts";
import { type Dataset, noteFailure } from "../../store/dataset.ts";
import { noteOnShow, useNavigation } from "../../store/navigation.ts";
import { toCells, toIdCells } from "../../tokens/cells.ts";
import { Glide } from "./glide.ts";
import { type Frame, Reader } from "./reader.ts";
import { fontOf, rulerFor } from "./ruler.ts";

/** In pixels. The line height of `.token-text`. */
export const ROW_HEIGHT = 22;

export interface Controls {
  reader: Reader;
  glide: Glide;
  seekShare(share: number): void;
}

/** Drives a `Reader` from the engine, for a column of text that is as large as `column`. */
export function useReader(dataset: Dataset, column: RefObject<HTMLElement | null>, asIds: boolean) {
  const [controls, setControls] = useState<Controls | null>(null);
  const [frame, setFrame] = useState<Frame | null>(null);
  const [failure, setFailure] = useState<Failure | null>(null);
  const [height, setHeight] = useState(1);
  const { info, lifetime } = dataset;
  const noteRead = useEffectEvent((failure: Failure) => noteFailure(dataset, failure));

  useEffect(() => {
    const element = column.current;
    if (!element) return;
    let live = true;
    let lastFailure: Failure | null = null;
    const rowsHigh = (): number => Math.max(1, element.clientHeight / ROW_HEIGHT);
    const digits = String((info.tokenizer?.vocabSize ?? (info.dtype === "uint16" ? 2 ** 16 : 2 ** 18)) - 1).length;
    const { jump, top } = useNavigation.getState();
    const reader = new Reader({
      tokens: info.tokens,
      at: jump?.at ?? top,
      ruler: rulerFor(element),
      height: rowsHigh(),
      async read(at, count) {
        lifetime.signal.throwIfAborted();
        const outcome = await call("read", { dataset: info.id, at, count });
        if (outcome.ok) return asIds ? toIdCells(outcome.value, info.separator, digits) : toCells(outcome.value);
        lastFailure = outcome.failure;
        if (live) noteRead(outcome.failure);
        throw new Error(outcome.failure.message);
      },
      show(frame) {
        if (!live) return;
        setFrame(frame);
        setFailure(null);
        noteOnShow(frame);
      },
      fail(error) {
        // A lost dataset is announced above the view.
        if (!live || lifetime.signal.aborted) return;
        setFailure(lastFailure ?? { code: "internal", message: String(error), hint: "Please report this." });
      },
    });
    const glide = new Glide((rows) => void reader.scroll(rows));
    const observer = new ResizeObserver(() => {
      setHeight(rowsHigh());
      void reader.resize(rulerFor(element), rowsHigh());
    });
    observer.observe(element);
    const seekShare = (share: number): void => {
      glide.stop();
      void reader.seekShare(share);
    };
    setControls({ reader, glide, seekShare });
    // Until this font has loaded, a canvas measures Arabic in another.
    void document.fonts.load(fontOf(element), "ع").then(
      () => (live ? reader.resize(rulerFor(element), rowsHigh()) : undefined),
      () => null,
    );
    return () => {
      live = false;
      observer.disconnect();
      glide.stop();
    };
  }, [info, lifetime, column, asIds]);

  return { controls, frame, failure, height };
}
