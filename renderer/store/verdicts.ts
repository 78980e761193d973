import type { Finding, Verdict } from "../../main/contract/index.ts";
import { GRAVEST_FIRST, headline, tally } from "../../main/presentation/check-wording.ts";
import type { Dataset } from "./dataset.ts";

/** Nothing is called sound before the scan has read it. */
export type Standing = Verdict | "unchecked";

/** Gravest first. Until the scan ends, those so far. */
export function findingsOf({ found, validation }: Pick<Dataset, "found" | "validation">): Finding[] {
  const findings = validation?.findings ?? found;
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

export function overallStanding({ found, validation }: Dataset): Standing {
  if (validation) return validation.verdict;
  const gravest = findingsOf({ found, validation })[0]?.severity ?? "note";
  return gravest === "note" ? "unchecked" : gravest;
}

/** The state of the checks in a few words. */
export function verdictLine(dataset: Dataset): string {
  if (dataset.validation) return headline(dataset.validation);
  const found = tally(dataset.found);
  if (found) return `${found} so far`;
  return dataset.scanFailure || dataset.lost ? "Not checked" : "Checking…";
}
