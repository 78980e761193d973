import fc from "fast-check";
import { expect, test } from "vitest";
import { differences } from "./differences.ts";

const marked = (text, other) => differences(text, other).flatMap(({ text, differs }) => (differs ? text.trim() : []));

test("only the words that the other text lacks are marked", () => {
  const original = "the keeper lit the lamp at dusk and put it out at dawn";
  expect(marked(original.replace("dusk", "half past six"), original)).toEqual(["half past six"]);
  expect(marked(original.replaceAll(" ", "\n"), original)).toEqual([]);
  expect(marked("今天天气很好我们出去走走", "今天天气不好我们出去走走")).toEqual(["很"]);
});

test("the stretches are the whole text", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab \n天😀") });
  const joined = (a, b) =>
    differences(a, b)
      .map(({ text }) => text)
      .join("");
  fc.assert(
    fc.property(text, text, (a, b) => joined(a, b) === a),
    { seed: 16 },
  );
});
