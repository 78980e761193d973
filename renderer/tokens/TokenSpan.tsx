import "./tokens.css";
import type { Cell } from "./cells.ts";

const TINTS = 5;

interface Props {
  cell: Cell;
  marked?: boolean;
  hit?: boolean;
  whitespace?: boolean;
  title?: string;
}

/** The signs are drawn behind the characters, so that showing them moves nothing. */
function withSigns(text: string) {
  return text.split(/( +|\s)/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a text never change
      <span key={index} className={part.startsWith(" ") ? "space" : part === "\t" ? "tab" : "rare-space"}>
        {part}
      </span>
    ),
  );
}

/** Spans have no padding or border at their sides, which would stop Arabic letters and emoji from joining across tokens. */
export function TokenSpan({ cell, marked = false, hit = false, whitespace = false, title }: Props) {
  return (
    <span
      className={`token tint-${(cell.turn ?? cell.at) % TINTS}`}
      title={title}
      data-at={cell.at}
      data-tokens={cell.ids.length > 1 ? cell.ids.length : undefined}
      data-hit={hit || undefined}
      data-kind={cell.kind}
      data-newline={cell.newline || undefined}
      data-untrained={cell.untrained || undefined}
      data-marked={marked || undefined}
    >
      {whitespace && cell.kind === "text" ? withSigns(cell.text) : cell.text}
    </span>
  );
}
