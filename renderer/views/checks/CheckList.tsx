import type { Validation } from "../../../main/contract/index.ts";
import { rankChecks, statusTally } from "../../../main/presentation/check-wording.ts";
import { counted, visible } from "../../../main/presentation/wording.ts";
import { StatusIcon } from "../../components/StatusIcon.tsx";

interface Props {
  validation: Validation;
  /** The code whose findings alone are on screen. */
  only: string | null;
  onPick(code: string | null): void;
}

export function CheckList({ validation, only, onPick }: Props) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section className="check-list" aria-label="All checks" tabIndex={0}>
      <h3>{statusTally(validation.checks)}</h3>
      <ul>
        {rankChecks(validation).map(({ code, title, status, look, findings, reason }) => (
          <li key={code} aria-label={code} data-picked={code === only || undefined}>
            <StatusIcon status={look} />
            <span>{title}</span>
            <p className="muted">
              <code>{code}</code> · {status}
              {findings > 0 && " · "}
              {findings > 0 && (
                <button
                  type="button"
                  className="link"
                  aria-pressed={code === only}
                  title={code === only ? "Show all findings" : "Show only these"}
                  onClick={() => onPick(code === only ? null : code)}
                >
                  {counted(findings, status === "failed" ? "finding" : "note")}
                </button>
              )}
            </p>
            {reason !== null && <p className="muted">{visible(reason)}</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}
