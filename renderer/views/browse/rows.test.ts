import { expect, test } from "vitest";
import { toCells } from "../../tokens/cells.ts";
import { toRows } from "./rows.ts";

function rowsOf(texts: string[], width: number) {
  const pieces = texts.map(
    (text, at) => ({ at, count: 1, kind: text === "<s>" ? "separator" : "text", text }) as const,
  );
  return toRows(toCells({ at: 0, ids: texts.map(() => 0), pieces }), { width, measure: (text) => [...text].length });
}

test.each([
  ["between words", ["once", " upon", " a", " ti", "me"], 14, ["once upon a", " time"]],
  ["at each newline", ["a", "\n\n", "b"], 10, ["a", "", "b"]],
  ["around a separator", ["a", "<s>", "<s>", "b"], 10, ["a", "<s>", "<s>", "b"]],
  ["inside a token wider than the row", ["======="], 3, ["===", "===", "="]],
  ["never before a combining mark", ["a", "b", "c", "e", "\u0301"], 4, ["abc", "e\u0301"]],
])("rows break %s", (_, texts, width, expected) => {
  expect(rowsOf(texts, width).map(({ cells }) => cells.map(({ text }) => text).join(""))).toEqual(expected);
});

test("a line's first letter sets the direction of all its rows", () => {
  const rows = rowsOf(["1.", " كتاب", " book", "\n", "book", " كتاب"], 7);
  expect(rows.map(({ rightToLeft }) => rightToLeft)).toEqual([true, true, false, false]);
});
