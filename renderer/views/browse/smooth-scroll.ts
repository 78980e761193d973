/** The time in which a scroll covers two thirds of its remaining distance. */
const EASE_MS = 45;
const ARRIVED_ROWS = 0.02;

/** Spreads a key press or a wheel notch over a few frames, so that the eye can follow the text. */
export class SmoothScroller {
  readonly #move: (rows: number) => void;
  #left = 0;
  #frame: number | null = null;

  constructor(move: (rows: number) => void) {
    this.#move = move;
  }

  by(rows: number): void {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) {
      this.#move(rows);
      return;
    }
    this.#left += rows;
    if (this.#frame === null) this.#schedule(performance.now());
  }

  stop(): void {
    if (this.#frame !== null) cancelAnimationFrame(this.#frame);
    this.#frame = null;
    this.#left = 0;
  }

  #schedule(since: number): void {
    this.#frame = requestAnimationFrame((now) => {
      const eased = this.#left * (1 - Math.exp(-Math.max(8, now - since) / EASE_MS));
      const step = Math.abs(this.#left - eased) < ARRIVED_ROWS ? this.#left : eased;
      this.#left -= step;
      this.#frame = null;
      this.#move(step);
      if (this.#left !== 0) this.#schedule(now);
    });
  }
}
