import "./tokens.css";
import type { Cell } from "./cells.ts";

const TINTS = 5;

/** Spans have no padding or border at their sides, which would stop Arabic letters and emoji from joining across tokens. */
export function TokenSpan({ cell, marked = false, title }: { cell: Cell; marked?: boolean; title?: string }) {
  return (
    <span
      className={`token tint-${cell.at % TINTS}`}
      title={title}
      data-at={cell.at}
      data-kind={cell.kind}
      data-newline={cell.newline || undefined}
      data-marked={marked || undefined}
    >
      {cell.text}
    </span>
  );
}
