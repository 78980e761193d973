import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  icon: LucideIcon;
  title: string;
  detail?: string;
  /** Shown only if it lasts, so that quick work does not flash. */
  waiting?: boolean;
  children?: ReactNode;
}

/** Fills a pane that has nothing to show, or nothing yet. */
export function Placeholder({ icon: Icon, title, detail, waiting = false, children }: Props) {
  return (
    <div className="placeholder" data-waiting={waiting || undefined}>
      <Icon />
      <h2>{title}</h2>
      {detail && <p className="muted">{detail}</p>}
      {children}
    </div>
  );
}
