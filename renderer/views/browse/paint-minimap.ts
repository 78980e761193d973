import type { StreamPoint } from "../../../main/contract/index.ts";

/** The share of the width that entropy takes. Hits take the rest. */
const ENTROPY_LANE = 0.7;

export interface MinimapData {
  tokens: number;
  stream: readonly StreamPoint[];
  /** Hits in equal parts of the stream. */
  density: readonly number[];
}

/** The colours come from the canvas's own style: `fill` for entropy, and `color` for hits. */
export function paintMinimap(canvas: HTMLCanvasElement, { tokens, stream, density }: MinimapData): void {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (!context) return;
  const { fill, color } = getComputedStyle(canvas);
  const line = Math.round(devicePixelRatio);

  const lane = Math.floor(width * ENTROPY_LANE);
  const highest = Math.max(1, ...stream.map(({ entropyBits }) => entropyBits));
  context.fillStyle = fill;
  for (const point of stream) {
    const top = Math.floor((point.at / tokens) * height);
    const tall = Math.max(1, Math.floor(((point.at + point.tokens) / tokens) * height) - top);
    const long = Math.round((point.entropyBits / highest) * (lane - 3 * line));
    context.fillRect(0, top, long, tall);
  }

  const max = Math.max(...density);
  context.fillStyle = color;
  density.forEach((hits, index) => {
    // A lone hit must show beside a million.
    const long = Math.round((width - lane) * (0.35 + (0.65 * hits) / max));
    const tall = Math.max(2 * line, Math.ceil(height / density.length));
    if (hits > 0)
      context.fillRect(
        width - long,
        Math.min(height - tall, Math.floor((index / density.length) * height)),
        long,
        tall,
      );
  });
}
