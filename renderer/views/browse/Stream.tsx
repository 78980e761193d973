import { type KeyboardEvent, type MouseEvent, useEffect, useId, useRef, useState, type WheelEvent } from "react";
import { exact } from "../../../main/presentation/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { type Mode, useAppearance } from "../../store/appearance.ts";
import { copySelection } from "../../store/clipboard.ts";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { type Span, spanOf } from "../../store/place.ts";
import { shardAt } from "../../store/positions.ts";
import { Inspector } from "./Inspector.tsx";
import { keyAction } from "./keys.ts";
import { Minimap } from "./Minimap.tsx";
import { Scrollbar } from "./Scrollbar.tsx";
import { scrollByWheel } from "./scrolling.ts";
import { TextRow } from "./TextRow.tsx";
import { TokenFacts } from "./TokenFacts.tsx";
import { spanDrawnBy, useDragSelection } from "./useDragSelection.ts";
import { useHighlights } from "./useHighlights.ts";
import { useReader } from "./useReader.ts";
import { ROW_HEIGHT } from "./useRows.ts";

/** A thumb sized by the real count would pulse while scrolling. */
const TYPICAL_ROW_TOKENS = 16;
/** In pixels: the room that a tooltip needs. */
const TIP = { width: 350, height: 200 };

function beside({ left, top, bottom }: DOMRect) {
  const vertical = bottom + TIP.height > innerHeight ? { bottom: innerHeight - top + 6 } : { top: bottom + 6 };
  return { left: Math.min(left, innerWidth - TIP.width), ...vertical };
}

export function Stream({ dataset, mode }: { dataset: Dataset; mode: Mode }) {
  const { shards, tokens } = dataset.info;
  const id = useId();
  const viewport = useRef<HTMLDivElement>(null);
  const column = useRef<HTMLDivElement>(null);
  const { controls, frame, failure, height } = useReader(dataset, column, mode === "ids");
  const [hover, setHover] = useState<{ span: Span; box: DOMRect } | null>(null);
  const whitespace = useAppearance((state) => state.whitespace) && mode !== "ids";
  const selection = useNavigation((state) => state.selection);
  const jump = useNavigation((state) => state.jump);
  const hits = useHighlights(dataset, frame);
  const startDrag = useDragSelection(viewport, (rows) => void controls?.reader.scroll(rows));

  useEffect(() => {
    if (!jump || !controls) return;
    controls.scroller.stop();
    void controls.reader.seek(jump.at, jump.align);
    if (jump.takeKeys) viewport.current?.focus();
    setHover(null);
    useNavigation.setState({ jump: null });
  }, [jump, controls]);

  // The menu's Copy comes as this event, and goes to the page at large when it has no selection of its own.
  useEffect(() => {
    const listener = (event: ClipboardEvent): void => {
      if (document.activeElement !== viewport.current) return;
      event.preventDefault();
      void copySelection("text");
    };
    document.addEventListener("copy", listener);
    return () => document.removeEventListener("copy", listener);
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    const action = controls && frame && keyAction(event, { ...controls, frame, height, tokens });
    if (!action) return;
    event.preventDefault();
    setHover(null);
    action();
  }

  function onWheel(event: WheelEvent): void {
    if (event.ctrlKey || !controls) return;
    setHover(null);
    scrollByWheel(event, controls, height);
  }

  function onPointerMove({ buttons, target }: MouseEvent): void {
    const span = buttons === 0 ? spanDrawnBy(target) : null;
    if (span?.at !== hover?.span.at) setHover(span && { span, box: (target as HTMLElement).getBoundingClientRect() });
  }

  const seekShare = (share: number): void => controls?.seekShare(share);
  const selected = selection ? spanOf(selection) : { at: 0, end: 0 };
  // The largest position in a smaller type, an icon and the margins.
  const gutter = `calc(${exact(tokens).length} * 0.85ch + 48px)`;

  return (
    <>
      {failure && <FailureBanner failure={failure} />}
      <div className="split reading" onWheel={onWheel}>
        <div
          ref={viewport}
          id={id}
          className="stream token-text"
          role="application"
          aria-label="Decoded text"
          aria-busy={!frame && !dataset.lost}
          data-mode={mode}
          data-whitespace={whitespace || undefined}
          data-range={selection?.anchor.at !== selection?.head.at || undefined}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls and selects by keyboard
          tabIndex={0}
          style={{ gridTemplateColumns: `${gutter} minmax(0, 1fr) auto` }}
          onKeyDown={onKeyDown}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setHover(null)}
        >
          <div ref={column} className="column" />
          <div
            className="rows"
            style={{ translate: `0 ${-Math.round((frame?.hidden ?? 0) * ROW_HEIGHT)}px` }}
            onPointerDown={startDrag}
          >
            {frame?.rows.map(({ key, row }) => {
              const shard = shards[shardAt(shards, row.end - 1)];
              const inRow = (at: number): number => Math.max(row.at, Math.min(row.end, at));
              return (
                <TextRow
                  key={key}
                  row={row}
                  selectedAt={inRow(selected.at)}
                  selectedEnd={inRow(selected.end)}
                  hits={hits}
                  whitespace={whitespace}
                  shard={shard && shard.start >= row.at ? shard.file : null}
                />
              );
            })}
          </div>
          <Scrollbar
            controls={id}
            share={frame?.share ?? 0}
            extent={frame?.at === 0 && frame.end === tokens ? 1 : Math.min(0.8, (height * TYPICAL_ROW_TOKENS) / tokens)}
            onSeek={seekShare}
          />
        </div>
        <Minimap dataset={dataset} visibleSpan={frame} onSeek={seekShare} />
      </div>
      <Inspector dataset={dataset} frame={frame} />
      {hover && (
        <div className="token-tip popup" role="tooltip" style={beside(hover.box)}>
          <TokenFacts tooltip dataset={dataset} span={hover.span} />
        </div>
      )}
    </>
  );
}
