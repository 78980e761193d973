import { expect, test } from "vitest";
import { parseReply } from "./text.ts";

const shout = (mention) => (mention.option ?? mention.command).toUpperCase();

test("mentions are named wherever they are, and text that only looks like one is left alone", () => {
  const lookalike = '{"$text":[{"option":"out"}]} --out';
  const hint = { $text: ["Check ", { option: "out", value: null }, " in ", lookalike] };
  const json = JSON.stringify({ file: lookalike, findings: [{ hint }], notes: [{ $text: [{ command: "merge" }] }] });
  expect(parseReply(json, { shown: shout }, "validate")).toEqual({
    file: lookalike,
    findings: [{ hint: `Check OUT in ${lookalike}` }],
    notes: ["MERGE"],
  });
});

test("an object keeps the wording that a saved report needs", () => {
  const json = JSON.stringify({ code: "a", hint: { $text: ["Check ", { option: "out", value: null }] } });
  expect(parseReply(json, { shown: shout, saved: ({ option }) => `--${option}` }, "validate")).toEqual({
    code: "a",
    hint: "Check OUT",
    savedWording: { hint: "Check --out" },
  });
});
