import { type MouseEvent, useEffect, useRef, useState } from "react";
import type { FilePages, ShardInfo } from "../../../main/contract/index.ts";
import { byteSize, percent, visible } from "../../../main/presentation/wording.ts";
import { showToken } from "../../store/navigation.ts";

/** So that a single page in a part can be seen. */
const MIN_OPACITY = 0.2;

function shareAlong({ currentTarget, clientX }: MouseEvent): number {
  const { left, width } = currentTarget.getBoundingClientRect();
  return Math.max(0, Math.min(0.999999, (clientX - left) / width));
}

/** One pixel for each part of a file, stretched. A click leads to the text there. */
export function HeatStrip({ file: { heat, unknownBecause }, shard }: { file: FilePages; shard?: ShardInfo }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState(0);
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || !heat) return;
    context.reset();
    context.fillStyle = getComputedStyle(context.canvas).color;
    for (const [part, share] of heat.entries()) {
      context.globalAlpha = share && MIN_OPACITY + (1 - MIN_OPACITY) * share;
      context.fillRect(part, 0, 1, 1);
    }
  }, [heat]);

  if (!heat || !shard) {
    const reason = visible(unknownBecause ?? "");
    return (
      <span className="muted clipped" title={reason}>
        {reason}
      </span>
    );
  }
  const part = Math.floor(pointed * heat.length);
  const [from, to] = [part, part + 1].map((edge) => byteSize((edge / heat.length) * shard.bytes));
  return (
    <canvas
      ref={canvas}
      className="heat"
      width={heat.length}
      height={1}
      role="img"
      aria-label={`${heat.filter((share) => share > 0).length} of ${heat.length} parts have pages in memory`}
      title={`${from} to ${to}: ${percent(heat[part] ?? 0)} held`}
      onMouseMove={(event) => setPointed(shareAlong(event))}
      onClick={(event) => shard.tokens > 0 && showToken(shard.start + Math.floor(shareAlong(event) * shard.tokens))}
    />
  );
}
