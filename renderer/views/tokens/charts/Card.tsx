import type { ReactNode } from "react";

export function Card(props: { title: string; note: string; wide?: boolean; children: ReactNode }) {
  const { title, note, wide, children } = props;
  return (
    <section className="chart-card" aria-label={title} data-wide={wide}>
      <h2>{title}</h2>
      <p className="muted clipped" title={note}>
        {note}
      </p>
      {children}
    </section>
  );
}

/** Stands in for a chart that has nothing to draw. */
export function Nothing({ because }: { because: string }) {
  return <p className="chart-nothing muted">{because}</p>;
}
