import "./checks.css";
import { CircleCheck, CircleDashed, CircleQuestionMark, Download } from "lucide-react";
import { useMemo } from "react";
import { coverage, describeTrainer, uncheckedTensors, unlisted } from "../../../main/presentation/check-wording.ts";
import { scanCommand } from "../../../main/presentation/command.ts";
import { holdsFloats } from "../../../main/presentation/reading.ts";
import { unverifiedCause } from "../../../main/presentation/unverified.ts";
import { counted, exact } from "../../../main/presentation/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { ScanPending } from "../../components/ScanPending.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { findingsOf, overallStatus, verdictLine } from "../../store/verdicts.ts";
import { CheckList } from "./CheckList.tsx";
import { FindingList } from "./FindingList.tsx";
import { saveReport } from "./reading.ts";
import { SettingsBar } from "./SettingsBar.tsx";

export function ChecksBadge({ dataset }: { dataset: Dataset }) {
  const status = overallStatus(dataset);
  return status === "ok" || status === "unchecked" ? null : <StatusIcon status={status} />;
}

export function Checks({ dataset }: { dataset: Dataset }) {
  const { info, validation, scanFailure, lost, outdated } = dataset;
  const unverified = validation && !outdated && unverifiedCause(validation);
  const failure = lost || scanFailure?.code === "cancelled" ? null : scanFailure;
  return (
    <div className="stack">
      <div className="toolbar">
        <h2 className="actions" aria-live="polite">
          <StatusIcon status={overallStatus(dataset)} />
          {verdictLine(dataset)}
        </h2>
        {validation && <span className="muted clipped">{coverage(info, validation)}</span>}
        <span className="actions push">
          <CopyCommand quiet command={scanCommand(dataset.source, dataset.settings)} />
          <button
            type="button"
            className="quiet"
            disabled={!validation || lost !== null || outdated}
            onClick={() => void saveReport(dataset)}
          >
            <Download />
            Save report…
          </button>
        </span>
      </div>
      <SettingsBar dataset={dataset} />
      {failure && (validation || dataset.found.length > 0) && <FailureBanner failure={failure} />}
      {validation && !outdated && scanFailure?.code === "cancelled" && (
        <Banner
          status="note"
          title="The run was cancelled. These results and their settings are from the previous run."
        />
      )}
      {unverified && <Banner status="unverified" title={`${unverified}. Choose the tokenizer to run them.`} />}
      {validation?.trainer && !outdated && <Banner status="note" title={describeTrainer(validation.trainer)} />}
      {holdsFloats(info) && uncheckedTensors(info) > 0 && (
        <Banner
          status="note"
          title={`The checks read one tensor of each file, and leave out ${counted(uncheckedTensors(info), "other tensor")}.`}
          details={["The Values view counts NaNs and infinities in any tensor."]}
        />
      )}
      <Results dataset={dataset} />
    </div>
  );
}

function NoFindings({ dataset: { info, validation, outdated } }: { dataset: Dataset }) {
  if (outdated) {
    return (
      <Placeholder
        icon={CircleDashed}
        title="Not checked since the change"
        detail="Choose “Run again” to check the files as they are now."
      />
    );
  }
  const read = validation?.sampled
    ? "Only headers and samples were read"
    : `Every ${holdsFloats(info) ? `value${uncheckedTensors(info) > 0 ? " of those tensors" : ""}` : "token"} was read`;
  if (!validation?.unverified.length) {
    return <Placeholder icon={CircleCheck} title="No findings" detail={`${read}, and no check that ran failed.`} />;
  }
  const detail = `${read}, and no check that ran failed. Wrong ids or garbled text would have gone unnoticed.`;
  return <Placeholder icon={CircleQuestionMark} title="The text was not checked" detail={detail} />;
}

function Results({ dataset }: { dataset: Dataset }) {
  const { found, validation, outdated } = dataset;
  const picked = useNavigation((state) => state.findingCode);
  const all = useMemo(() => findingsOf({ found, validation }), [found, validation]);
  if (!validation && all.length === 0) return <ScanPending dataset={dataset} what="The checks' results" />;

  // The next run may not have the code that was picked.
  const only = validation && !outdated && all.some(({ code }) => code === picked) ? picked : null;
  const kept = ({ code }: { code: string }): boolean => only === null || code === only;
  return (
    <div className="split">
      <div className="stack">
        {all.length > 0 ? (
          <FindingList key={only} dataset={dataset} only={only} findings={all.filter(kept)} />
        ) : (
          <NoFindings dataset={dataset} />
        )}
        {(validation ? unlisted(validation) : []).filter(kept).map(({ code, more }) => (
          <p key={code} className="unlisted muted">
            {exact(more)} more not listed for <code>{code}</code>.
          </p>
        ))}
      </div>
      {validation && !outdated && (
        <CheckList
          validation={validation}
          only={only}
          onPick={(findingCode) => useNavigation.setState({ findingCode })}
        />
      )}
    </div>
  );
}
