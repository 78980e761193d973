import type { Validation } from "../../../main/contract/index.ts";
import { type ListedCheck, notApplying, rankChecks, statusTally } from "../../../main/presentation/check-list.ts";
import { counted, visible } from "../../../main/presentation/wording.ts";
import { StatusIcon } from "../../components/StatusIcon.tsx";

interface Picking {
  /** The code whose findings alone are on screen. */
  only: string | null;
  onPick(code: string | null): void;
}

function Rows({ checks, only, onPick }: Picking & { checks: ListedCheck[] }) {
  return (
    <ul>
      {checks.map(({ code, title, outcome, look, findings, reason }) => (
        <li key={code} aria-label={code} data-picked={code === only || undefined}>
          <StatusIcon status={look} />
          <span>{visible(title)}</span>
          <p className="muted">
            <code>{code}</code> · {outcome}
            {findings > 0 && " · "}
            {findings > 0 && (
              <button
                type="button"
                className="link"
                aria-pressed={code === only}
                title={code === only ? "Show all findings" : "Show only these"}
                onClick={() => onPick(code === only ? null : code)}
              >
                {counted(findings, outcome === "failed" ? "finding" : "note")}
              </button>
            )}
          </p>
          {reason !== null && <p className="muted">{visible(reason)}</p>}
        </li>
      ))}
    </ul>
  );
}

export function CheckList({ validation, ...picking }: Picking & { validation: Validation }) {
  const { applicable, inapplicable } = rankChecks(validation);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section className="check-list" aria-label="All checks" tabIndex={0}>
      <h3>{statusTally(applicable)}</h3>
      <Rows checks={applicable} {...picking} />
      {inapplicable.length > 0 && (
        <details>
          <summary className="muted">{notApplying(inapplicable.length)}</summary>
          <Rows checks={inapplicable} {...picking} />
        </details>
      )}
    </section>
  );
}
