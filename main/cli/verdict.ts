// A validation as `validate` prints it. The verdict is the last line.
import type { CheckResult, DatasetInfo, Validation } from "../contract/index.ts";
import { outcomeOf, statusTally } from "../presentation/check-list.ts";
import { coverage, describeTrainer, unlisted } from "../presentation/check-wording.ts";
import { holdsFloats } from "../presentation/reading.ts";
import { shownVerdict, tokenizerAdvice, unverifiedCause } from "../presentation/unverified.ts";
import { exact } from "../presentation/wording.ts";
import { describeFinding } from "./findings.ts";
import { oneLine, style } from "./terminal.ts";

const HEADLINES = {
  ok: ["green", "OK"],
  unverified: ["accent", "UNVERIFIED"],
  warning: ["amber", "WARNINGS"],
  error: ["red", "FAILED"],
} as const;

/** One line for each reason. Checks that do not apply are only counted, and those that need a tokenizer come later. */
function gapLines(checks: CheckResult[]): string[] {
  const codes = new Map<string, string[]>();
  for (const check of checks) {
    if (check.reason === null || check.skipCause === "needs-tokenizer" || outcomeOf(check) === "does not apply")
      continue;
    const line = `${check.status === "skipped" ? "Could not check" : "Partly checked"} %: ${check.reason}`;
    codes.set(line, [...(codes.get(line) ?? []), check.code]);
  }
  return [...codes].map(([line, codes]) => line.replace("%", codes.join(", ")));
}

function unverifiedLines(validation: Validation): string[] {
  const cause = unverifiedCause(validation);
  if (cause === null) return [];
  return [
    `${style("accent", "Unverified:")} ${oneLine(cause)}: ${validation.unverified.join(", ")}.`,
    ...tokenizerAdvice(validation.tokenizerCandidates).flatMap(({ advice, evidence }) => [
      `  ${oneLine(advice)}`,
      ...(evidence === null ? [] : [style("dim", `    ${oneLine(evidence)}`)]),
    ]),
  ];
}

export function describeValidation(dataset: DatasetInfo, validation: Validation): string[] {
  const { findings, checks, trainer } = validation;
  const tokenizer = `Tokenizer: ${dataset.tokenizer?.name ?? "unknown"}. ${dataset.evidence.tokenizer}`;
  const [look, word] = HEADLINES[shownVerdict(validation)];
  return [
    ...findings.map((finding) => describeFinding(finding, style)),
    ...unlisted(validation).map(({ code, more }) => `and ${exact(more)} more of ${code}`),
    ...(findings.length > 0 ? [""] : []),
    ...[...(holdsFloats(dataset) ? [] : [tokenizer]), ...gapLines(checks)].map((line) => style("dim", oneLine(line))),
    ...unverifiedLines(validation),
    ...(trainer ? [describeTrainer(trainer)] : []),
    `${style(look, word)}  ${coverage(dataset, validation)}. Checks: ${statusTally(checks)}.`,
  ];
}
