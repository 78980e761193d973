import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { Failure } from "../../main/contract/index.ts";
import { visible } from "../../main/presentation/wording.ts";
import { type Status, StatusIcon } from "./StatusIcon.tsx";

interface Extras {
  /** Buttons. */
  children?: ReactNode;
  onDismiss?: () => void;
}

export function Banner(props: Extras & { status: Status; title: string; details?: string[]; code?: string }) {
  const { status, title, details = [], code, children, onDismiss } = props;
  return (
    <div className="banner" data-status={status} role={status === "error" ? "alert" : "status"}>
      <StatusIcon status={status} />
      <div className="banner-text">
        <p>
          {visible(title)} {code && <code className="muted">{code}</code>}
        </p>
        {details.map((detail) => (
          <p key={detail} className="muted">
            {visible(detail)}
          </p>
        ))}
      </div>
      {children}
      {onDismiss && (
        <button type="button" className="quiet" aria-label="Dismiss" onClick={onDismiss}>
          <X />
        </button>
      )}
    </div>
  );
}

export function FailureBanner({ failure, ...extras }: Extras & { failure: Failure }) {
  // Messages are written to follow a file name, and may begin with one, so their case is left alone.
  return (
    <Banner
      status="error"
      title={visible(failure.message)}
      details={[visible(failure.hint)]}
      code={failure.code}
      {...extras}
    />
  );
}
