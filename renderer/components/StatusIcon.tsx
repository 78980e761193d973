import {
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CircleQuestionMark,
  Clock,
  Info,
  OctagonAlert,
  TriangleAlert,
} from "lucide-react";

const STATUSES = {
  ok: { Icon: CircleCheck, label: "OK", color: "var(--ok)" },
  error: { Icon: OctagonAlert, label: "Error", color: "var(--error)" },
  warning: { Icon: TriangleAlert, label: "Warning", color: "var(--warning)" },
  note: { Icon: Info, label: "Note", color: "var(--accent)" },
  unverified: { Icon: CircleQuestionMark, label: "Unverified", color: "var(--accent)" },
  unchecked: { Icon: CircleDashed, label: "Not checked", color: "var(--faint)" },
  waiting: { Icon: Clock, label: "Waiting", color: "var(--muted)" },
  skipped: { Icon: CircleMinus, label: "Skipped", color: "var(--faint)" },
};

export type Status = keyof typeof STATUSES;

export function StatusIcon({ status }: { status: Status }) {
  const { Icon, label, color } = STATUSES[status];
  return <Icon role="img" aria-label={label} style={{ color }} />;
}

/** The icon with its word. */
export function StatusLabel({ status }: { status: Status }) {
  const { Icon, label, color } = STATUSES[status];
  return (
    <span className="actions">
      <Icon aria-hidden style={{ color }} />
      {label}
    </span>
  );
}
