import { type PointerEvent, useState } from "react";

const MIN_THUMB_PIXELS = 32;

interface Props {
  /** Id of what it scrolls. */
  controls: string;
  share: number;
  /** The part of the whole that is on screen. */
  extent: number;
  onSeek(share: number): void;
}

/** Drawn, because no element can be as tall as a billion tokens. The keys are handled by the text itself. */
export function Scrollbar({ controls, share, extent, onSeek }: Props) {
  const [drag, setDrag] = useState<{ grip: number; share: number } | null>(null);
  const size = `max(${MIN_THUMB_PIXELS}px, ${extent * 100}%)`;

  function follow(event: PointerEvent<HTMLElement>, heldGrip: number | null): void {
    const track = event.currentTarget.getBoundingClientRect();
    const thumb = Math.max(MIN_THUMB_PIXELS, extent * track.height);
    const travel = Math.max(1, track.height - thumb);
    const y = event.clientY - track.top;
    const onThumb = y - share * travel;
    // Taking hold of the thumb must not move it: one pixel can be millions of tokens.
    if (heldGrip === null && onThumb >= 0 && onThumb <= thumb) {
      setDrag({ grip: onThumb, share });
      return;
    }
    const grip = heldGrip ?? thumb / 2;
    const next = Math.max(0, Math.min(1, (y - grip) / travel));
    if (drag && Math.abs(next - drag.share) * travel < 0.01) return;
    setDrag({ grip, share: next });
    onSeek(next);
  }

  return (
    <div
      className="scrollbar"
      role="scrollbar"
      tabIndex={-1}
      aria-label="Position in the dataset"
      aria-controls={controls}
      aria-valuenow={Math.round(share * 100)}
      data-dragging={drag ? "" : undefined}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        follow(event, null);
      }}
      onPointerMove={(event) => drag && follow(event, drag.grip)}
      onLostPointerCapture={() => setDrag(null)}
    >
      <div className="thumb" style={{ height: size, top: `calc((100% - ${size}) * ${drag?.share ?? share})` }} />
    </div>
  );
}
