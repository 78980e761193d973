/** The colours of a chart's first and second series. */
export const INKS = ["var(--accent)", "var(--faint)"];
export const TICK = { fill: "var(--muted)", fontSize: 11 };

export function Legend({ title, names }: { title: string; names: string[] }) {
  return (
    <header className="legend">
      <h2>{title}</h2>
      {names.map((name, index) => (
        <span key={name} className="muted">
          <i style={{ background: INKS[index] }} />
          {name}
        </span>
      ))}
    </header>
  );
}
