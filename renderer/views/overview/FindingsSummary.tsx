import { useMemo } from "react";
import { countOutcome } from "../../../main/presentation/check-list.ts";
import { asSentence } from "../../../main/presentation/check-wording.ts";
import { unverifiedCause } from "../../../main/presentation/unverified.ts";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { ScanButton } from "../../components/ScanPending.tsx";
import { ShardName } from "../../components/ShardName.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showToken, showView } from "../../store/navigation.ts";
import { findingPosition } from "../../store/positions.ts";
import { findingsOf, overallStatus, verdictLine } from "../../store/verdicts.ts";

const SHOWN = 3;

function checksLine({ validation, scanFailure, lost, outdated }: Dataset): string {
  if (outdated) return "The files have not been checked since they changed.";
  if (!validation) {
    if (lost || !scanFailure || scanFailure.code === "cancelled") return "Not all of the data has been checked.";
    return visible(`${scanFailure.message} ${scanFailure.hint}`);
  }
  const { checks } = validation;
  const applicable = checks.length - countOutcome(checks, "does not apply");
  const unchecked = countOutcome(checks, "could not be checked");
  const gap = unchecked > 0 ? `, ${exact(unchecked)} could not be checked` : "";
  return `${exact(countOutcome(checks, "passed"))} of ${counted(applicable, "check")} passed${gap}.`;
}

export function FindingsSummary({ dataset }: { dataset: Dataset }) {
  const { info, found, validation, outdated } = dataset;
  const unverified = validation && !outdated && unverifiedCause(validation);
  const findings = useMemo(() => findingsOf({ found, validation }), [found, validation]);
  return (
    <section className="summary" aria-label="Verdict">
      <h2 className="actions">
        <StatusIcon status={overallStatus(dataset)} />
        {verdictLine(dataset)}
      </h2>
      {findings.slice(0, outdated ? 0 : SHOWN).map((finding) => {
        const { code, file, tokenOffset, message, severity } = finding;
        const at = findingPosition(info.shards, finding);
        return (
          <button
            key={`${code} ${file} ${tokenOffset} ${message}`}
            type="button"
            className="quiet"
            title={visible(asSentence(message))}
            onClick={() => (at === null ? showView("checks") : showToken(at, finding.tokens ?? 1))}
          >
            <StatusIcon status={severity} />
            <span className="point">{visible(asSentence(message))}</span>
            <span className="clipped muted finding-place">
              <code>{code}</code> {file !== null && <ShardName file={file} />}
            </span>
          </button>
        );
      })}
      {unverified && <p>{unverified}. Choose the tokenizer to run them.</p>}
      <p className="muted">
        {checksLine(dataset)}{" "}
        <button type="button" className="link" onClick={() => showView("checks")}>
          {findings.length > SHOWN ? `See all ${exact(findings.length)} findings` : "See the checks"}
        </button>
      </p>
      <ScanButton dataset={dataset} />
    </section>
  );
}
