import fc from "fast-check";
import { expect, test } from "vitest";
import { type Cell, toCells } from "../../tokens/cells.ts";
import { CHUNK_TOKENS } from "./blocks.ts";
import { Reader, type Viewport } from "./reader.ts";

const HEIGHT = 20;
const ruler = (width: number) => ({ width, measure: (text: string) => text.length });

/** A reader over a stream that repeats `words`. */
function open(words: string[], tokens: number) {
  const frames: Viewport[] = [];
  let reads = 0;
  const wordAt = (at: number): string => words[at % words.length] ?? "";
  const reader = new Reader({
    tokens,
    at: 0,
    ruler: ruler(40),
    height: HEIGHT,
    async read(at, count) {
      reads += 1;
      const ids = Array.from({ length: count }, (_, index) => at + index);
      return toCells({ at, ids, pieces: ids.map((at) => ({ at, count: 1, kind: "text", text: wordAt(at) })) });
    },
    show: (frame) => frames.push(frame),
    fail(error) {
      throw error;
    },
  });
  return { reader, wordAt, frame: () => frames.at(-1) as Viewport, reads: () => reads };
}

const textOf = (cells: Cell[]): string => cells.map(({ text, newline }) => text + (newline ? "\n" : "")).join("");
const words = fc.array(fc.constantFrom(" the", "x", "\n", "\n\n", ".\n  ", "雨", "=".repeat(90)), { minLength: 1 });
const lengths = fc.oneof(fc.integer({ min: 1, max: 3300 }), fc.constantFrom(CHUNK_TOKENS * 2, CHUNK_TOKENS * 2 + 1));

test("paging down shows every token once, in rows that fit, and paging up shows the same rows", async () => {
  await fc.assert(
    fc.asyncProperty(words, lengths, async (words, tokens) => {
      const { reader, frame, wordAt } = open(words, tokens);
      const seen = new Map<string, string>();
      await reader.scroll(0);
      for (let known = -1; seen.size > known; await reader.scroll(HEIGHT)) {
        known = seen.size;
        for (const { key, row } of frame().rows) seen.set(key, textOf(row.cells));
      }
      expect([...seen.values()].join("")).toBe(Array.from({ length: tokens }, (_, at) => wordAt(at)).join(""));
      expect([...seen.values()].filter((text) => text.replace("\n", "").length > 40)).toEqual([]);
      while (frame().share > 0) {
        await reader.scroll(-HEIGHT);
        expect(frame().rows.filter(({ key, row }) => seen.get(key) !== textOf(row.cells))).toEqual([]);
      }
      expect(frame().at).toBe(0);
    }),
    { seed: 1, numRuns: 40 },
  );
}, 60_000);

test("any token of a trillion is reached in a few reads", async () => {
  await fc.assert(
    fc.asyncProperty(words, fc.integer({ min: 0, max: 1e12 - 1 }), async (words, at) => {
      const { reader, frame, reads } = open(words, 1e12);
      await reader.seek(at, 0.3);
      expect(frame().at).toBeLessThanOrEqual(at);
      expect(frame().end).toBeGreaterThan(at);
      expect(reads()).toBeLessThan(8);
    }),
    { seed: 2, numRuns: 40 },
  );
});

test("the ends of the scrollbar are the ends of the stream", async () => {
  const { reader, frame } = open([" word", "=".repeat(2000)], 5e9);
  await reader.seekShare(1);
  expect(frame()).toMatchObject({ end: 5e9, share: 1, hidden: 0 });
  await reader.seekShare(0.25);
  expect(frame().share).toBeCloseTo(0.25, 6);
  await reader.seekShare(0);
  expect(frame()).toMatchObject({ at: 0, share: 0, hidden: 0 });
});

test("resizing back and forth does not move the text", async () => {
  const { reader, frame } = open([" one", " three"], 100_000);
  await reader.seek(50_500, 0);
  const before = frame();
  for (const width of [47, 33, 61, 29, 40]) await reader.resize(ruler(width), HEIGHT);
  expect(frame()).toEqual(before);
});

// A row loses up to a word by ending at one, and another so that the block can end where it must.
test("in a line of many chunks, no row is two words short", async () => {
  const word = fc.integer({ min: 1, max: 7 }).map((letters) => ` ${"x".repeat(letters)}`);
  await fc.assert(
    fc.asyncProperty(fc.array(word, { minLength: 1 }), async (words) => {
      const { reader, frame } = open(words, 1e6);
      for (await reader.scroll(0); frame().at < 3 * CHUNK_TOKENS; await reader.scroll(HEIGHT)) {
        expect(Math.min(...frame().rows.map(({ row }) => textOf(row.cells).length))).toBeGreaterThan(40 - 2 * 8);
      }
    }),
    { seed: 3, numRuns: 30 },
  );
}, 60_000);
