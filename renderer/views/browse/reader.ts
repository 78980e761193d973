import { Blocks, type ReadCells } from "./blocks.ts";
import type { Row, Ruler } from "./rows.ts";

/** More rows than one token fills. */
const PAST_THE_END = 1e6;

/** `row` is fractional, for scrolling by the pixel. */
interface RowPosition {
  block: number;
  row: number;
}

/** What is on screen. */
export interface Viewport {
  rows: Array<{ key: string; row: Row }>;
  /** How much of the first row is above the top edge, from 0 to 1. */
  hidden: number;
  /** Position of the first token on screen, and of the one after the last. */
  at: number;
  end: number;
  /** How far down the stream this is: exactly 0 at the start and 1 at the end. */
  share: number;
}

export interface ReaderOptions {
  tokens: number;
  /** The token to start at. */
  at: number;
  read: ReadCells;
  ruler: Ruler;
  /** In rows. */
  height: number;
  show(frame: Viewport): void;
  fail(error: unknown): void;
}

/** A logical scroll position over any number of tokens. Requests made while a read is under way are merged. */
export class Reader {
  readonly #options: ReaderOptions;
  readonly #blocks: Blocks;
  #height: number;
  #top: RowPosition = { block: 0, row: 0 };
  /** The token to hold at the top through resizes. Taking it anew after each would make the text creep. */
  #anchor: number;
  #seek: { at: number; align: number } | null = null;
  #scroll = 0;
  #rewrap: Ruler | null = null;
  #busy: Promise<void> | null = null;

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.#blocks = new Blocks(options.tokens, options.read, options.ruler);
    this.#height = options.height;
    this.#anchor = options.at;
    void this.seek(options.at, 0);
  }

  /** Puts the token's row `align` of the way down the view. Like the other moves, resolves once that is on screen. */
  seek(at: number, align: number): Promise<void> {
    this.#seek = { at: Math.max(0, Math.min(this.#options.tokens - 1, Math.floor(at))), align };
    this.#scroll = 0;
    return this.#work();
  }

  /** The inverse of a frame's `share`. */
  seekShare(share: number): Promise<void> {
    void this.seek(share * this.#options.tokens, share);
    // The last token may fill several rows.
    return this.scroll(share >= 1 ? PAST_THE_END : 0);
  }

  scroll(rows: number): Promise<void> {
    this.#scroll += rows;
    return this.#work();
  }

  resize(ruler: Ruler, height: number): Promise<void> {
    this.#rewrap = ruler;
    this.#height = height;
    return this.#work();
  }

  #work(): Promise<void> {
    this.#busy ??= this.#catchUp();
    return this.#busy;
  }

  async #catchUp(): Promise<void> {
    try {
      // Lets requests made in the same turn count as one.
      await Promise.resolve();
      while (this.#seek || this.#scroll !== 0 || this.#rewrap) await this.#move();
    } catch (error) {
      this.#options.fail(error);
    } finally {
      this.#busy = null;
    }
  }

  async #move(): Promise<void> {
    const [seek, scroll, rewrap] = [this.#seek, this.#scroll, this.#rewrap];
    [this.#seek, this.#scroll, this.#rewrap] = [null, 0, null];
    if (rewrap) this.#blocks.rewrap(rewrap);
    let top = this.#top;
    if (seek) top = await this.#step(await this.#locate(seek.at), -Math.floor(seek.align * (this.#height - 1)));
    else if (rewrap) top = await this.#locate(this.#anchor);
    top = await this.#step(top, scroll);
    // Going a screen down and back up again pulls the view back if it has run off the end.
    const bottom = await this.#step(top, this.#height);
    const atEnd = bottom.row >= (await this.#blocks.rows(bottom.block)).length - 1e-6;
    const lastBlock = bottom.block === this.#blocks.count - 1;
    if (atEnd && lastBlock) top = await this.#step(bottom, -this.#height);
    const frame = await this.#frame(top, atEnd && lastBlock);
    this.#top = top;
    if (seek || scroll !== 0) this.#anchor = frame.at;
    this.#options.show(frame);
    for (const block of [top.block - 1, bottom.block + 1]) {
      // Reading ahead may fail quietly: the same read is made again if its rows are needed.
      if (block >= 0 && block < this.#blocks.count) this.#blocks.rows(block).catch(() => null);
    }
  }

  async #locate(at: number): Promise<RowPosition> {
    let block = this.#blocks.near(at);
    if (block > 0 && at < ((await this.#blocks.rows(block))[0]?.at ?? 0)) block -= 1;
    const rows = await this.#blocks.rows(block);
    const row = rows.findIndex(({ end }) => end > at);
    return { block, row: row < 0 ? rows.length - 1 : row };
  }

  /** Stops at the top of the first row and at the bottom of the last. */
  async #step(from: RowPosition, rows: number): Promise<RowPosition> {
    let { block } = from;
    let row = from.row + rows;
    while (row < 0 && block > 0) row += (await this.#blocks.rows(--block)).length;
    for (;;) {
      const { length } = await this.#blocks.rows(block);
      if (row < length || block === this.#blocks.count - 1) return { block, row: Math.max(0, Math.min(row, length)) };
      row -= length;
      block += 1;
    }
  }

  async #frame(top: RowPosition, atEnd: boolean): Promise<Viewport> {
    const hidden = top.row % 1;
    const wanted = Math.ceil(this.#height + hidden);
    const rows: Viewport["rows"] = [];
    let first = Math.floor(top.row);
    for (let block = top.block; block < this.#blocks.count && rows.length < wanted; block++, first = 0) {
      const taken = (await this.#blocks.rows(block)).slice(first, first + wanted - rows.length);
      rows.push(...taken.map((row, index) => ({ key: `${block}:${first + index}`, row })));
    }
    const [at, end] = [rows[0]?.row.at ?? 0, rows.at(-1)?.row.end ?? 0];
    const atStart = top.block === 0 && top.row === 0;
    const share = atStart ? 0 : atEnd ? 1 : at / Math.max(1, at + this.#options.tokens - end);
    return { rows, hidden, at, end, share };
  }
}
