import { expect, test } from "vitest";
import type { CheckResult, Finding, SkipCause } from "../contract/index.ts";
import { rankChecks, statusTally } from "./check-list.ts";

const PASSED: CheckResult = {
  code: "a",
  title: "Copies",
  status: "passed",
  skipCause: null,
  reason: null,
  findings: 0,
};
const skipped = (skipCause: SkipCause): CheckResult => ({ ...PASSED, code: skipCause, status: "skipped", skipCause });
const NOWHERE = { file: null, shard: null, tokenOffset: null, position: null, tokens: null, other: null };
const FINDING: Finding = {
  code: "a",
  severity: "warning",
  ...NOWHERE,
  expected: null,
  actual: null,
  message: "",
  hint: "",
};

test.each<[string, Partial<Finding>[], number?]>([
  ["Copies: 11.2%", [{ actual: "11.2%", expected: "under 5%" }]],
  ["Copies: 11.2%", [{ severity: "note", actual: "1%" }, { actual: "11.2%" }]],
  ["Copies: 1,000 (expected 5,100)", [{ actual: "1,000", expected: "5,100" }]],
  ["Copies: x.bin", [{ file: "x.bin" }]],
  ["Copies: 2 files", [{ file: "x.bin" }, { file: "y.bin" }]],
  ["Copies: 2 findings", [{ file: "x.bin" }, { file: "x.bin" }]],
  ["Copies: 107 findings", [{ actual: "3%" }], 107],
  ["Copies", [{}]],
])("a failed check is titled %s", (title, parts, total = parts.length) => {
  const checks = [{ ...PASSED, status: "failed" as const, findings: total }];
  const findings = parts.map((part) => ({ ...FINDING, ...part }));
  expect(rankChecks({ checks, findings }).applicable).toMatchObject([{ title, look: "warning" }]);
});

test("what does not apply is set apart from what could not be checked", () => {
  const causes: SkipCause[] = ["not-applicable", "needs-tokenizer", "explained", "cannot-check"];
  const checks = [PASSED, ...causes.map(skipped)];
  const { applicable, inapplicable } = rankChecks({ checks, findings: [] });
  expect(applicable.map(({ code }) => code)).toEqual(["needs-tokenizer", "cannot-check", "a"]);
  expect(inapplicable.map(({ code }) => code)).toEqual(["not-applicable", "explained"]);
  expect(statusTally(checks)).toBe("1 passed, 0 failed, 2 could not be checked, 2 do not apply");
  expect(statusTally([PASSED])).toBe("1 passed, 0 failed");
});
