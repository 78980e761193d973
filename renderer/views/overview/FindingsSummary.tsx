import { useMemo } from "react";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { ScanButton } from "../../components/ScanPending.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showToken, showView } from "../../store/navigation.ts";
import { findingPosition } from "../../store/positions.ts";
import { findingsOf, overallStatus, verdictLine } from "../../store/verdicts.ts";

const SHOWN = 3;

function checksLine({ validation, scanFailure, lost }: Dataset): string {
  if (!validation) {
    if (lost || !scanFailure || scanFailure.code === "cancelled") return "Not all of the data has been checked.";
    return visible(`${scanFailure.message} ${scanFailure.hint}`);
  }
  const count = (wanted: string): number => validation.checks.filter(({ status }) => status === wanted).length;
  const skipped = count("skipped") > 0 ? `, ${exact(count("skipped"))} skipped` : "";
  return `${exact(count("passed"))} of ${counted(validation.checks.length, "check")} passed${skipped}.`;
}

export function FindingsSummary({ dataset }: { dataset: Dataset }) {
  const { info, found, validation } = dataset;
  const findings = useMemo(() => findingsOf({ found, validation }), [found, validation]);
  return (
    <section className="summary" aria-label="Verdict">
      <h2 className="actions">
        <StatusIcon status={overallStatus(dataset)} />
        {verdictLine(dataset)}
      </h2>
      {findings.slice(0, SHOWN).map((finding) => {
        const { code, file, tokenOffset, message, severity } = finding;
        const at = findingPosition(info.shards, finding);
        const text = visible(file === null ? message : `${file}: ${message}`);
        return (
          <button
            key={`${code} ${file} ${tokenOffset} ${message}`}
            type="button"
            className="quiet"
            title={text}
            onClick={() => (at === null ? showView("checks") : showToken(at, finding.tokens ?? 1))}
          >
            <StatusIcon status={severity} />
            <code>{code}</code>
            <span className="clipped">{text}</span>
          </button>
        );
      })}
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
