// The list of all checks: its order, its titles and its tally.
import type { CheckResult, Finding, Severity, Validation } from "../contract/index.ts";
import { counted } from "./wording.ts";

const OUTCOMES = ["failed", "could not be checked", "passed", "does not apply"] as const;
export type CheckOutcome = (typeof OUTCOMES)[number];

export type ListedCheck = CheckResult & { outcome: CheckOutcome; look: Severity | "ok" | "skipped" };

/** A check whose fault another finding explains leaves no more doubt than one that does not apply. */
export function outcomeOf({ status, skipCause }: CheckResult): CheckOutcome {
  if (status !== "skipped") return status;
  return skipCause === "not-applicable" || skipCause === "explained" ? "does not apply" : "could not be checked";
}

export function notApplying(count: number): string {
  return `${count} ${count === 1 ? "does" : "do"} not apply`;
}

export function countOutcome(checks: readonly CheckResult[], outcome: CheckOutcome): number {
  return checks.filter((check) => outcomeOf(check) === outcome).length;
}

/** "25 passed, 0 failed, 2 could not be checked, 9 do not apply". */
export function statusTally(checks: readonly CheckResult[]): string {
  const [unchecked, inapplicable] = [
    countOutcome(checks, "could not be checked"),
    countOutcome(checks, "does not apply"),
  ];
  return [
    `${countOutcome(checks, "passed")} passed`,
    `${countOutcome(checks, "failed")} failed`,
    ...(unchecked > 0 ? [`${unchecked} could not be checked`] : []),
    ...(inapplicable > 0 ? [notApplying(inapplicable)] : []),
  ].join(", ");
}

/** A share speaks for itself. Any other value needs the expected one beside it. */
function figureOf(check: CheckResult, listed: Finding[]): string | null {
  if (listed.length < check.findings) return counted(check.findings, "finding");
  const faults = listed.filter(({ severity }) => severity !== "note");
  if (faults.length > 1) {
    const files = new Set(faults.flatMap(({ file }) => file ?? []));
    return counted(faults.length, files.size === faults.length ? "file" : "finding");
  }
  const { actual = null, expected = null, file = null } = faults[0] ?? {};
  if (actual === null) return file;
  return actual.endsWith("%") || expected === null ? actual : `${actual} (expected ${expected})`;
}

function listed(check: CheckResult, findings: Finding[]): ListedCheck {
  const outcome = outcomeOf(check);
  if (outcome !== "failed") return { ...check, outcome, look: outcome === "passed" ? "ok" : "skipped" };
  const own = findings.filter(({ code }) => code === check.code);
  const figure = figureOf(check, own);
  const look = own.some(({ severity }) => severity === "error") ? "error" : "warning";
  return { ...check, outcome, look, title: figure === null ? check.title : `${check.title}: ${figure}` };
}

/** Failed ones first, each titled by its problem and its figure. Those that do not apply are set apart. */
export function rankChecks({ checks, findings }: Pick<Validation, "checks" | "findings">): {
  applicable: ListedCheck[];
  inapplicable: ListedCheck[];
} {
  const ranked = checks
    .map((check) => listed(check, findings))
    .sort((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
  return {
    applicable: ranked.filter(({ outcome }) => outcome !== "does not apply"),
    inapplicable: ranked.filter(({ outcome }) => outcome === "does not apply"),
  };
}
