// How a validation is put into words, the same in the window, the terminal and the report.
import type {
  CheckResult,
  DatasetInfo,
  Finding,
  Place,
  Severity,
  TrainerReport,
  Validation,
} from "../contract/index.ts";
import { counted, exact, percent } from "./wording.ts";

export const SEVERITY_ORDER: readonly Severity[] = ["error", "warning", "note"];
const FAILED_FIRST = ["failed", "skipped", "passed"] as const;

/** "2 errors, 1 note", or nothing. */
export function tally(findings: readonly Finding[]): string {
  return SEVERITY_ORDER.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  }).join(", ");
}

/** The findings that were counted past the cap on each code. */
export function unlisted({ checks, findings }: Validation): Array<{ code: string; more: number }> {
  return checks
    .map(({ code, findings: total }) => ({ code, more: total - findings.filter((it) => it.code === code).length }))
    .filter(({ more }) => more > 0);
}

export function headline(validation: Validation): string {
  const more = unlisted(validation).reduce((sum, { more }) => sum + more, 0);
  const found =
    (tally(validation.findings) || "No problems found") + (more > 0 ? `, ${exact(more)} more unlisted` : "");
  return validation.sampled ? `${found} in samples` : found;
}

/** "25 passed, 0 failed, 2 skipped". */
export function statusTally(checks: readonly CheckResult[]): string {
  return (["passed", "failed", "skipped"] as const)
    .map((status) => `${checks.filter((check) => check.status === status).length} ${status}`)
    .join(", ");
}

/** Failed ones first, each with the severity of its most severe finding. A lone share joins the title. */
export function rankChecks({
  checks,
  findings,
}: Validation): Array<CheckResult & { look: Severity | "ok" | "skipped" }> {
  return FAILED_FIRST.flatMap((wanted) => checks.filter(({ status }) => status === wanted)).map((check) => {
    if (check.status !== "failed") return { ...check, look: check.status === "passed" ? "ok" : "skipped" };
    const finding = findings.find(({ code }) => code === check.code);
    const title =
      check.findings === 1 && finding?.actual?.endsWith("%") ? `${check.title}: ${finding.actual}` : check.title;
    return { ...check, title, look: finding?.severity ?? "error" };
  });
}

/** "4 shards, 1,200,000 tokens, sampled (3.10% read)". */
export function coverage({ shards, tokens }: DatasetInfo, { sampled, stats }: Validation): string {
  const share = sampled ? `, sampled (${percent(stats.tokens / Math.max(tokens, 1))} read)` : "";
  return `${counted(shards.length, "shard")}, ${counted(tokens, "token")}${share}`;
}

export function placeName({ file, tokenOffset }: Place | Pick<Finding, "file" | "tokenOffset">): string {
  return `${file}${tokenOffset === null ? "" : `, token ${exact(tokenOffset)}`}`;
}

export function describeTrainer(report: TrainerReport): string {
  const { name, microBatch, seqLen, worldSize, stepsPerEpoch, unusedTokens } = report;
  const figures =
    stepsPerEpoch === null || unusedTokens === null
      ? "samples cannot tell the steps in an epoch"
      : `${counted(stepsPerEpoch, "step")} an epoch, ${counted(unusedTokens, "train token")} unused`;
  return `Under ${name} with steps of ${[microBatch, seqLen, worldSize].map(exact).join(" x ")}: ${figures}.`;
}
