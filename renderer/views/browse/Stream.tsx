import { type KeyboardEvent, type MouseEvent, useEffect, useId, useRef, useState, type WheelEvent } from "react";
import { exact, percent, visible } from "../../../main/contract/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { shardAt } from "../../store/positions.ts";
import { type Cell, covers } from "../../tokens/cells.ts";
import { GoToToken } from "./GoToToken.tsx";
import type { Frame } from "./reader.ts";
import { Scrollbar } from "./Scrollbar.tsx";
import { TextRow } from "./TextRow.tsx";
import { TokenFacts } from "./TokenFacts.tsx";
import { ROW_HEIGHT, useReader } from "./useReader.ts";

/** Smaller wheel steps come from a touchpad, which is smooth already. */
const NOTCH_PIXELS = 50;
/** A thumb sized by the real count would pulse while scrolling. */
const TYPICAL_ROW_TOKENS = 16;
/** A jump leaves some context above its token. */
const JUMP_ALIGN = 0.3;

function cellsAt(frame: Frame | null, at: number | null): Cell[] {
  return frame?.rows.flatMap(({ row }) => row.cells.filter((cell) => covers(cell, at))) ?? [];
}

function positionUnder({ target }: MouseEvent): number | null {
  return target instanceof HTMLElement && target.dataset.at ? Number(target.dataset.at) : null;
}

export function Stream({ dataset }: { dataset: Dataset }) {
  const { shards, tokens } = dataset.info;
  const id = useId();
  const viewport = useRef<HTMLDivElement>(null);
  const column = useRef<HTMLDivElement>(null);
  const { controls, frame, failure, height } = useReader(dataset, column);
  const [hover, setHover] = useState<{ at: number; box: DOMRect } | null>(null);
  const mark = useNavigation((state) => state.mark);
  const jump = useNavigation((state) => state.jump);

  useEffect(() => {
    if (!jump || !controls) return;
    controls.glide.stop();
    void controls.reader.seek(jump.at, JUMP_ALIGN);
    viewport.current?.focus();
    useNavigation.setState({ jump: null });
  }, [jump, controls]);

  const focus = frame && mark !== null && mark >= frame.at && mark < frame.end ? mark : (frame?.at ?? 0);
  useEffect(() => {
    if (frame) useNavigation.setState({ focus });
  }, [frame, focus]);

  function seekShare(share: number): void {
    controls?.glide.stop();
    void controls?.reader.seekShare(share);
  }

  function moveMark(step: 1 | -1): void {
    if (!frame) return;
    const [cell] = cellsAt(frame, mark);
    const next = !cell ? frame.at : step > 0 ? cell.at + cell.ids.length : cell.at - 1;
    const at = Math.max(0, Math.min(tokens - 1, next));
    useNavigation.setState({ mark: at });
    if (at < (frame.rows[1]?.row.at ?? 0)) void controls?.reader.seek(at, 0);
    else if (at >= (frame.rows.at(-1)?.row.at ?? 0)) void controls?.reader.seek(at, 1);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.max(1, Math.floor(height) - 2);
    const actions: Record<string, () => void> = {
      ArrowDown: () => (event.metaKey ? seekShare(1) : controls?.glide.by(1)),
      ArrowUp: () => (event.metaKey ? seekShare(0) : controls?.glide.by(-1)),
      PageDown: () => controls?.glide.by(page),
      PageUp: () => controls?.glide.by(-page),
      " ": () => controls?.glide.by(event.shiftKey ? -page : page),
      Home: () => seekShare(0),
      End: () => seekShare(1),
      ArrowRight: () => moveMark(1),
      ArrowLeft: () => moveMark(-1),
      Escape: () => useNavigation.setState({ mark: null }),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    setHover(null);
    action();
  }

  function onWheel({ deltaY, deltaMode, ctrlKey }: WheelEvent): void {
    if (ctrlKey) return;
    setHover(null);
    const rows = deltaY * ([1 / ROW_HEIGHT, 1, height][deltaMode] ?? 1);
    if (Math.abs(rows) * ROW_HEIGHT < NOTCH_PIXELS) void controls?.reader.scroll(rows);
    else controls?.glide.by(rows);
  }

  function onPointerMove(event: MouseEvent): void {
    const at = event.buttons === 0 ? positionUnder(event) : null;
    if (at === (hover?.at ?? null)) return;
    setHover(at === null ? null : { at, box: (event.target as HTMLElement).getBoundingClientRect() });
  }

  const shardInFocus = frame && shards[shardAt(shards, focus)];
  const hovered = cellsAt(frame, hover?.at ?? null);
  const marked = cellsAt(frame, mark);
  // The largest position in a smaller type, an icon and the margins.
  const gutter = `calc(${exact(tokens).length} * 0.85ch + 48px)`;

  return (
    <>
      <div className="toolbar">
        <bdi className="clipped strong">{shardInFocus && visible(shardInFocus.file)}</bdi>
        {frame && (
          <span className="muted" data-testid="range">
            tokens {exact(frame.at)} – {exact(frame.end - 1)} of {exact(tokens)} · {percent(frame.share)}
          </span>
        )}
        <GoToToken tokens={tokens} />
      </div>
      {failure && <FailureBanner failure={failure} />}
      <div
        ref={viewport}
        id={id}
        className="stream token-text"
        role="application"
        aria-label="Decoded text"
        aria-busy={!frame && !dataset.lost}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls and selects by keyboard
        tabIndex={0}
        style={{ gridTemplateColumns: `${gutter} minmax(0, 1fr) auto` }}
        onKeyDown={onKeyDown}
        onWheel={onWheel}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setHover(null)}
        onClick={(event) => positionUnder(event) !== null && useNavigation.setState({ mark: positionUnder(event) })}
      >
        <div ref={column} className="column" />
        <div className="rows" style={{ translate: `0 ${-Math.round((frame?.hidden ?? 0) * ROW_HEIGHT)}px` }}>
          {frame?.rows.map(({ key, row }) => {
            const shard = shards[shardAt(shards, row.end - 1)];
            const holdsMark = mark !== null && mark >= row.at && mark < row.end;
            const begins = shard && shard.start >= row.at ? shard.file : null;
            return <TextRow key={key} row={row} mark={holdsMark ? mark : null} shard={begins} />;
          })}
        </div>
        <Scrollbar
          controls={id}
          share={frame?.share ?? 0}
          extent={frame?.at === 0 && frame.end === tokens ? 1 : Math.min(0.8, (height * TYPICAL_ROW_TOKENS) / tokens)}
          onSeek={seekShare}
        />
      </div>
      <div className="inspector" role="status" aria-label="Selected token">
        {marked.length > 0 ? (
          <TokenFacts cells={marked} shards={shards} />
        ) : (
          "Click a token to select it, and step with ← →. Home and End go to the first and last token."
        )}
      </div>
      {hover && hovered.length > 0 && (
        <div
          className="token-tip popup"
          role="tooltip"
          style={{
            left: Math.min(hover.box.left, innerWidth - 330),
            ...(hover.box.bottom + 150 > innerHeight
              ? { bottom: innerHeight - hover.box.top + 6 }
              : { top: hover.box.bottom + 6 }),
          }}
        >
          <TokenFacts cells={hovered} shards={shards} />
        </div>
      )}
    </>
  );
}
