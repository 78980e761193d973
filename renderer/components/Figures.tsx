import type { ReactNode } from "react";

export interface Figure {
  label: string;
  value: ReactNode;
  detail: string;
  /** Leads to what is behind the number. */
  onClick?: () => void;
}

/** The row of headline numbers at the top of a view. */
export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <ul className="figures">
      {figures.map(({ label, value, detail, onClick }) => {
        const body = (
          <>
            <span className="muted">{label}</span>
            <span className="figure-value">{value}</span>
            <span className="muted clipped" title={detail}>
              {detail}
            </span>
          </>
        );
        return (
          <li key={label} aria-label={label}>
            {onClick ? (
              <button type="button" className="figure" onClick={onClick}>
                {body}
              </button>
            ) : (
              <div className="figure">{body}</div>
            )}
          </li>
        );
      })}
    </ul>
  );
}
