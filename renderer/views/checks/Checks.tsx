import "./checks.css";
import { CircleCheck } from "lucide-react";
import { useMemo } from "react";
import { Placeholder } from "../../components/Placeholder.tsx";
import { ScanButton, ScanPending } from "../../components/ScanPending.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { findingsOf, overallStanding, verdictLine } from "../../store/verdicts.ts";
import { CheckList } from "./CheckList.tsx";
import { FindingList } from "./FindingList.tsx";

export function ChecksBadge({ dataset }: { dataset: Dataset }) {
  const standing = overallStanding(dataset);
  return standing === "error" || standing === "warning" ? <StatusIcon status={standing} /> : null;
}

export function Checks({ dataset }: { dataset: Dataset }) {
  const { info, validation } = dataset;
  const findings = useMemo(() => findingsOf({ info, validation }), [info, validation]);
  if (!validation && findings.length === 0) return <ScanPending dataset={dataset} what="The checks' results" />;
  return (
    <div className="split">
      <div className="stack">
        <div className="toolbar">
          <h2 className="actions">
            <StatusIcon status={overallStanding(dataset)} />
            {verdictLine(dataset)}
          </h2>
          {!validation && <span className="muted">from the headers alone</span>}
          <ScanButton dataset={dataset} />
        </div>
        {findings.length > 0 ? (
          <FindingList findings={findings} shards={info.shards} />
        ) : (
          <Placeholder
            icon={CircleCheck}
            title="No findings"
            detail="Every token was read, and no check that ran failed."
          />
        )}
      </div>
      {validation && <CheckList checks={validation.checks} findings={findings} />}
    </div>
  );
}
