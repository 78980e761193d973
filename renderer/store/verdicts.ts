import type { Finding, Severity, Verdict } from "../../main/contract/index.ts";
import { counted } from "../../main/contract/wording.ts";
import type { Dataset } from "./dataset.ts";

/** Nothing is called sound before the scan has read it. */
export type Standing = Verdict | "unchecked";

const GRAVEST_FIRST: readonly Severity[] = ["error", "warning", "note"];

/** Gravest first. Until the scan ends, those that the headers show. */
export function findingsOf({ info, validation }: Pick<Dataset, "info" | "validation">): Finding[] {
  const findings = validation?.findings ?? info.findings;
  return GRAVEST_FIRST.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}

/** One for each shard. */
export function standingsOf({ info, validation }: Pick<Dataset, "info" | "validation">): Standing[] {
  if (validation) return validation.verdicts;
  const standings = info.shards.map((): Standing => "unchecked");
  for (const { shard, severity } of info.findings) {
    if (shard !== null && severity !== "note" && standings[shard] !== "error") standings[shard] = severity;
  }
  return standings;
}

export function overallStanding({ info, validation }: Dataset): Standing {
  if (validation) return validation.verdict;
  return info.findings.some(({ severity }) => severity === "error") ? "error" : "unchecked";
}

/** "2 errors, 1 note", or nothing. */
export function tally(findings: readonly Finding[]): string {
  return GRAVEST_FIRST.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  }).join(", ");
}

/** The state of the checks in a few words. */
export function verdictLine(dataset: Dataset): string {
  const found = tally(findingsOf(dataset));
  if (dataset.validation) return found || "No problems found";
  if (found) return `${found} so far`;
  return dataset.scanFailure || dataset.lost ? "Not checked" : "Checking…";
}
