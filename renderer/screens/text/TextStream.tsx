import "../../views/browse/browse.css";
import { type KeyboardEvent, type MouseEvent, useEffect, useId, useMemo, useRef, useState } from "react";
import type { TextInfo, TextWindow } from "../../../main/contract/index.ts";
import { exact, percent } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { useAppearance } from "../../store/appearance.ts";
import { type Cell, toCells } from "../../tokens/cells.ts";
import { Scrollbar } from "../../views/browse/Scrollbar.tsx";
import { scrollAction, scrollByWheel } from "../../views/browse/scrolling.ts";
import { TextRow } from "../../views/browse/TextRow.tsx";
import { ROW_HEIGHT, type RowSource, useRows } from "../../views/browse/useRows.ts";

/** A thumb sized by the real count would pulse while scrolling. */
const TYPICAL_ROW_BYTES = 64;
const NO_HITS: ReadonlySet<number> = new Set();

interface ByteCell extends Cell {
  exact: boolean;
}

function toByteCells({ tokens, offsets, exact }: TextWindow): ByteCell[] {
  return toCells(tokens).map((cell) => {
    const [at = 0, end = at] = [offsets[cell.at], offsets[cell.at + cell.ids.length]];
    return { ...cell, at, end, turn: cell.at, exact };
  });
}

interface Props {
  text: TextInfo;
  signal: AbortSignal;
  /** The byte at the top, kept up to date. */
  place: { at: number };
}

export function TextStream({ text, signal, place }: Props) {
  const id = useId();
  const viewport = useRef<HTMLDivElement>(null);
  const column = useRef<HTMLDivElement>(null);
  const whitespace = useAppearance((state) => state.whitespace);
  const [selected, select] = useState<Cell | undefined>();
  const source = useMemo(
    (): RowSource => ({
      length: text.bytes,
      signal,
      start: () => place.at,
      async read(at, count) {
        const outcome = await call("read_text", { text: text.id, at, count });
        return outcome.ok ? { ok: true, value: toByteCells(outcome.value) } : outcome;
      },
      onVisibleRange: ({ at }) => Object.assign(place, { at }),
    }),
    [text, signal, place],
  );
  const { controls, frame, failure, height } = useRows(source, column);
  const cells = frame?.rows.flatMap(({ row }) => row.cells) ?? [];
  useEffect(() => viewport.current?.focus(), []);

  function step(by: number): void {
    const at = selected?.at ?? -1;
    const next = by > 0 ? cells.find((cell) => cell.at > at) : cells.findLast((cell) => cell.at < at);
    if (next) select(next);
    const edge = frame?.rows.at(by > 0 ? -1 : 0)?.row;
    if (next && edge?.cells.includes(next)) void controls?.reader.scroll(by);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const selecting: Record<string, () => void> = {
      ArrowRight: () => step(1),
      ArrowLeft: () => step(-1),
      Escape: () => select(undefined),
    };
    const action = selecting[event.key] ?? (controls && scrollAction(event, controls, height));
    if (!action) return;
    event.preventDefault();
    action();
  }

  function onClick({ target }: MouseEvent): void {
    const at = (target as HTMLElement).closest("[data-at]")?.getAttribute("data-at");
    select(cells.find((cell) => String(cell.at) === at));
  }

  const isWhole = frame?.at === 0 && frame.end === text.bytes;
  return (
    <>
      {failure && <FailureBanner failure={failure} />}
      <div className="split reading">
        <div
          ref={viewport}
          id={id}
          className="stream token-text"
          role="application"
          aria-label="Text as tokens"
          aria-busy={!frame && !failure}
          data-whitespace={whitespace || undefined}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls and selects by keyboard
          tabIndex={0}
          style={{ gridTemplateColumns: `calc(${exact(text.bytes).length} * 0.85ch + 48px) minmax(0, 1fr) auto` }}
          onKeyDown={onKeyDown}
          onClick={onClick}
          onWheel={(event) => controls && !event.ctrlKey && scrollByWheel(event, controls, height)}
        >
          <div ref={column} className="column" />
          <div className="rows" style={{ translate: `0 ${-Math.round((frame?.hidden ?? 0) * ROW_HEIGHT)}px` }}>
            {frame?.rows.map(({ key, row }) => {
              const at = selected && selected.at >= row.at && selected.at < row.end ? selected.at : -1;
              const marks = { selectedAt: at, selectedEnd: at + 1, hits: NO_HITS };
              return <TextRow key={key} row={row} {...marks} whitespace={whitespace} shard={null} />;
            })}
          </div>
          <Scrollbar
            controls={id}
            share={frame?.share ?? 0}
            extent={isWhole ? 1 : Math.min(0.8, (height * TYPICAL_ROW_BYTES) / text.bytes)}
            onSeek={(share) => controls?.seekShare(share)}
          />
        </div>
      </div>
      <div className="inspector">
        <div role="status" aria-label="Selected token">
          {selected ? (
            <>
              <span>
                {selected.ids.length > 1 ? "ids" : "id"} <b>{selected.ids.join(", ")}</b>
              </span>
              <span>
                byte offset <b>{exact(selected.at)}</b>
              </span>
              <span>
                bytes <b>{exact((selected.end ?? selected.at) - selected.at)}</b>
              </span>
            </>
          ) : (
            "Click a token for its id and byte offset. ← → step from token to token."
          )}
        </div>
        <div>
          {frame && (
            <span data-testid="range">
              bytes {exact(frame.at)} – {exact(Math.max(0, frame.end - 1))} of {exact(text.bytes)} ·{" "}
              {percent(frame.share)}
            </span>
          )}
          {cells.some((cell) => !(cell as ByteCell).exact) && (
            <span>Tokenized as an excerpt: the whole file's tokens may differ here.</span>
          )}
        </div>
      </div>
    </>
  );
}
