import type { CheckResult, Finding } from "../../../main/contract/index.ts";
import { counted } from "../../../main/contract/wording.ts";
import { windowHint } from "../../components/hint.ts";
import { type Status, StatusIcon } from "../../components/StatusIcon.tsx";

const ORDER = { failed: 0, skipped: 1, passed: 2 };

/** `findings` come gravest first, so a failed check takes the severity of its first. */
export function CheckList({ checks, findings }: { checks: CheckResult[]; findings: Finding[] }) {
  function statusOf({ code, status }: CheckResult): Status {
    if (status === "failed") return findings.find((finding) => finding.code === code)?.severity ?? "error";
    return status === "passed" ? "ok" : "skipped";
  }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section className="check-list" aria-label="All checks" tabIndex={0}>
      <h2 className="toolbar">{counted(checks.length, "check")}</h2>
      <ul>
        {[...checks]
          .sort((a, b) => ORDER[a.status] - ORDER[b.status])
          .map((check) => (
            <li key={check.code} aria-label={check.code}>
              <StatusIcon status={statusOf(check)} />
              <span>{check.title}</span>
              <p className="muted">
                <code>{check.code}</code> · {check.status}
                {check.findings > 0 && `, ${counted(check.findings, "finding")}`}
                {check.reason !== null && `: ${windowHint(check.reason)}`}
              </p>
            </li>
          ))}
      </ul>
    </section>
  );
}
