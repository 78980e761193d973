import type { Finding } from "../../main/contract/index.ts";
import { headline, SEVERITY_ORDER, tally } from "../../main/presentation/check-wording.ts";
import { type ShownVerdict, shownVerdict } from "../../main/presentation/unverified.ts";
import type { Dataset } from "./dataset.ts";

/** A shard is "unchecked", not "ok", until the scan has read it, and again once the files have changed. */
export type CheckStatus = ShownVerdict | "unchecked";

/** The most severe first. Until the scan ends, only those found so far. */
export function findingsOf({ found, validation }: Pick<Dataset, "found" | "validation">): Finding[] {
  const findings = validation?.findings ?? found;
  return SEVERITY_ORDER.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}

/** One for each shard. */
export function shardStatuses({
  info,
  validation,
  outdated,
}: Pick<Dataset, "info" | "validation" | "outdated">): CheckStatus[] {
  const statuses = info.shards.map((): CheckStatus => "unchecked");
  if (outdated) return statuses;
  if (validation) return validation.verdicts.map((verdict) => shownVerdict(validation, verdict));
  for (const { shard, severity } of info.findings) {
    if (shard !== null && severity !== "note" && statuses[shard] !== "error") statuses[shard] = severity;
  }
  return statuses;
}

export function overallStatus({ found, validation, outdated }: Dataset): CheckStatus {
  if (outdated) return "unchecked";
  if (validation) return shownVerdict(validation);
  const mostSevere = findingsOf({ found, validation })[0]?.severity ?? "note";
  return mostSevere === "note" ? "unchecked" : mostSevere;
}

/** The state of the checks in a few words. */
export function verdictLine(dataset: Dataset): string {
  if (dataset.outdated) return "Out of date";
  if (dataset.validation) return headline(dataset.validation);
  const found = tally(dataset.found);
  if (found) return `${found} so far`;
  return dataset.scanFailure || dataset.lost ? "Not checked" : "Checking…";
}
