import type { Cell } from "../../tokens/cells.ts";
import { cutsLine, firstBreak, type Row, type Ruler, toRows } from "./rows.ts";

export const CHUNK_TOKENS = 1024;
const KEPT = 24;

export type ReadCells = (at: number, count: number) => Promise<Cell[]>;

/** Keeps the most recently used values, and no failures. */
function cachedOrMade<T>(cache: Map<number, Promise<T>>, key: number, make: () => Promise<T>): Promise<T> {
  let value = cache.get(key);
  if (!value) {
    value = make();
    value.catch(() => cache.delete(key));
  }
  cache.delete(key);
  cache.set(key, value);
  for (const oldest of cache.keys()) if (cache.size > KEPT) cache.delete(oldest);
  return value;
}

/**
 * The stream as blocks of rows. It is read in fixed chunks, and block n runs from the first break in chunk n to the
 * first break in chunk n + 1. A block's rows therefore never depend on where the reader came from, and nothing
 * reflows when scrolling up.
 */
export class Blocks {
  readonly count: number;
  readonly #tokens: number;
  readonly #read: ReadCells;
  readonly #chunks = new Map<number, Promise<Cell[]>>();
  #rows = new Map<number, Promise<Row[]>>();
  #ruler: Ruler;

  constructor(tokens: number, read: ReadCells, ruler: Ruler) {
    // The last chunk takes the remainder, so that it is never just the tail of a character.
    this.count = Math.max(1, Math.floor(tokens / CHUNK_TOKENS));
    this.#tokens = tokens;
    this.#read = read;
    this.#ruler = ruler;
  }

  rewrap(ruler: Ruler): void {
    this.#ruler = ruler;
    this.#rows = new Map();
  }

  /** The token at `at` is in this block or the one before. */
  near(at: number): number {
    return Math.min(this.count - 1, Math.floor(at / CHUNK_TOKENS));
  }

  rows(block: number): Promise<Row[]> {
    const ruler = this.#ruler;
    return cachedOrMade(this.#rows, block, async () => {
      const [own, next] = await Promise.all([this.#chunk(block), block + 1 < this.count ? this.#chunk(block + 1) : []]);
      const [start, end] = [block === 0 ? 0 : firstBreak(own), firstBreak(next)];
      return toRows([...own.slice(start), ...next.slice(0, end)], ruler, cutsLine(next, end));
    });
  }

  #chunk(index: number): Promise<Cell[]> {
    const at = index * CHUNK_TOKENS;
    const count = index === this.count - 1 ? this.#tokens - at : CHUNK_TOKENS;
    return cachedOrMade(this.#chunks, index, () => this.#read(at, count));
  }
}
