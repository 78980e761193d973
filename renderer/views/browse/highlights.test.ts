import fc from "fast-check";
import { expect, test } from "vitest";
import { highlights } from "./highlights.ts";

const word = fc.string({ unit: fc.constantFrom("a", "Ż", "ż", ".", "(", "🙂"), minLength: 1, maxLength: 3 });

test("a token is highlighted exactly when a hit overlaps it", () => {
  fc.assert(
    fc.property(fc.array(word), word, fc.boolean(), (words, text, ignoreCase) => {
      const fold = (text: string) => (ignoreCase ? text.toLowerCase() : text);
      const owners = words.flatMap((word, index) => word.split("").map(() => 100 + index));
      const all = fold(words.join(""));
      const expected = owners.flatMap((_, at) =>
        all.startsWith(fold(text), at) ? owners.slice(at, at + text.length) : [],
      );
      const pieces = words.map((text, index) => ({ at: 100 + index, count: 1, kind: "text" as const, text }));
      expect(highlights({ at: 100, ids: [], pieces }, { kind: "text", text, ignoreCase })).toEqual(new Set(expected));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("ids match only as a whole sequence", () => {
  const window = { at: 10, ids: [1, 2, 1, 3, 1, 2, 1], pieces: [] };
  expect([...highlights(window, { kind: "ids", ids: [1, 2] })]).toEqual([10, 11, 14, 15]);
});
