import "./minimap.css";
import { type PointerEvent, useEffect, useMemo, useRef, useState } from "react";
import type { Finding } from "../../../main/contract/index.ts";
import { counted, percent, visible } from "../../../main/presentation/wording.ts";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showToken, takeStep } from "../../store/navigation.ts";
import type { Span } from "../../store/place.ts";
import { findingPosition } from "../../store/positions.ts";
import { useSearch } from "../../store/search.ts";
import { useStatistics } from "../../store/statistics.ts";
import { findingsOf } from "../../store/verdicts.ts";
import { paintMinimap } from "./paint-minimap.ts";

/** Findings closer together than one part in this many share a pin. */
const PINS = 24;
const NOTHING: never[] = [];

function pinsOf(dataset: Pick<Dataset, "info" | "found" | "validation">) {
  const pins = new Map<number, { at: number; finding: Finding }>();
  for (const finding of findingsOf(dataset)) {
    const at = findingPosition(dataset.info.shards, finding);
    if (at === null) continue;
    const part = Math.floor((at / dataset.info.tokens) * PINS);
    if (!pins.has(part)) pins.set(part, { at, finding });
  }
  return [...pins.values()].sort((a, b) => a.at - b.at);
}

interface Props {
  dataset: Dataset;
  visibleSpan: Span | null;
  onSeek(share: number): void;
}

/** The whole stream from top to bottom. */
export function Minimap({ dataset: { info, found, validation }, visibleSpan, onSeek }: Props) {
  const { tokens } = info;
  const canvas = useRef<HTMLCanvasElement>(null);
  const stream = useStatistics((state) => state.distributions?.stream ?? NOTHING);
  const density = useSearch((state) => state.search?.density ?? NOTHING);
  const pins = useMemo(() => pinsOf({ info, found, validation }), [info, found, validation]);
  const [pointed, setPointed] = useState<number | null>(null);

  useEffect(() => {
    const element = canvas.current;
    if (!element) return;
    const paint = (): void => paintMinimap(element, { tokens, stream, density });
    const [observer, scheme] = [new ResizeObserver(paint), matchMedia("(prefers-color-scheme: dark)")];
    observer.observe(element);
    scheme.addEventListener("change", paint);
    return () => {
      observer.disconnect();
      scheme.removeEventListener("change", paint);
    };
  }, [tokens, stream, density]);

  function follow({ currentTarget, clientY, pointerId }: PointerEvent): void {
    const { top, height } = currentTarget.getBoundingClientRect();
    const share = Math.max(0, Math.min(1, (clientY - top) / height));
    setPointed(share);
    if (currentTarget.hasPointerCapture(pointerId)) onSeek(share);
  }

  function describe(share: number): string {
    const at = Math.min(tokens - 1, share * tokens);
    const point = stream.find((point) => at >= point.at && at < point.at + point.tokens);
    const hits = density[Math.floor((at / tokens) * density.length)];
    const entropy = point ? `entropy ${point.entropyBits.toFixed(2)} bits` : "not scanned";
    return [percent(share), entropy, ...(hits ? [counted(hits, "hit")] : [])].join(" · ");
  }

  const down = (at: number): string => `${(at / tokens) * 100}%`;
  return (
    <div className="minimap">
      <canvas
        ref={canvas}
        role="img"
        aria-label="Minimap of entropy and search hits"
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          takeStep();
          follow(event);
        }}
        onPointerMove={follow}
        onPointerLeave={() => setPointed(null)}
      />
      {visibleSpan && (
        <div
          className="minimap-window"
          style={{ top: `min(${down(visibleSpan.at)}, 100% - 4px)`, height: down(visibleSpan.end - visibleSpan.at) }}
        />
      )}
      {pins.map(({ at, finding: { severity, code, message } }) => (
        <button
          key={at}
          type="button"
          aria-label={`Go to finding ${code}`}
          title={visible(message)}
          style={{ top: `clamp(0px, ${down(at)} - 9px, 100% - 18px)` }}
          onClick={() => showToken(at)}
        >
          <StatusIcon status={severity} />
        </button>
      ))}
      {pointed !== null && (
        <span className="minimap-tip popup" style={{ top: `clamp(0px, ${pointed * 100}% - 13px, 100% - 26px)` }}>
          {describe(pointed)}
        </span>
      )}
    </div>
  );
}
