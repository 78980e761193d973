import { expect, test } from "vitest";
import { shownVerdict, tokenizerAdvice, unverifiedCause } from "./unverified.ts";

const candidate = (name: string, title: string) => ({ name, title, vocabSize: 1, evidence: `Of ${title}.` });

test("only a verdict of ok becomes unverified, for the set and for each shard", () => {
  expect(shownVerdict({ verdict: "ok", unverified: [] })).toBe("ok");
  expect(shownVerdict({ verdict: "ok", unverified: ["a"] })).toBe("unverified");
  expect(shownVerdict({ verdict: "warning", unverified: ["a"] })).toBe("warning");
  expect(shownVerdict({ verdict: "error", unverified: ["a"] }, "ok")).toBe("unverified");
});

test("the cause counts the checks", () => {
  expect([[], ["a"], ["a", "b"]].map((unverified) => unverifiedCause({ unverified }))).toEqual([
    null,
    "1 check was skipped because the tokenizer is unknown",
    "2 checks were skipped because the tokenizer is unknown",
  ]);
});

test("advice gives the flag for the best few candidates, and names none without evidence", () => {
  const candidates = [candidate("a/b", "A"), candidate("gpt2", "GPT-2"), candidate("c", "C"), candidate("d", "D")];
  const advice = tokenizerAdvice(candidates);
  expect(advice).toHaveLength(3);
  expect(advice.slice(0, 2)).toEqual([
    { advice: "The ids look like those of A. Pass --tokenizer a/b (which may download it).", evidence: "Of A." },
    { advice: "They also fit GPT-2. Pass --tokenizer gpt2 (which is built in).", evidence: "Of GPT-2." },
  ]);
  expect(tokenizerAdvice([])).toEqual([{ advice: expect.not.stringMatching(/gpt/i), evidence: null }]);
});
