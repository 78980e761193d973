import { Fragment, memo, type PointerEvent, useMemo, useState } from "react";
import type { TokenWindow } from "../../../main/contract/index.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { CopyButton } from "../../components/CopyButton.tsx";
import { copy } from "../../store/clipboard.ts";
import { type Cell, covers, toCells } from "../../tokens/cells.ts";
import { TokenSpan } from "../../tokens/TokenSpan.tsx";

/** More spans than this would make typing lag. */
const TOKENS_AT_A_TIME = 3000;

const Span = memo(function Span({ cell, marked }: { cell: Cell; marked: boolean }) {
  return <TokenSpan cell={cell} marked={marked} title={`id ${cell.ids.join(", ")}`} />;
});

/** The tokens as text and as ids. Pointing at one marks it in both. */
export const EncodedTokens = memo(function EncodedTokens({ tokens }: { tokens: TokenWindow }) {
  const [limit, setLimit] = useState(TOKENS_AT_A_TIME);
  const [pointed, setPointed] = useState<number | null>(null);
  const [texts, ids] = useMemo(() => {
    const pieces = tokens.pieces.filter(({ at }) => at < limit);
    const idCells = toCells({ at: 0, ids: tokens.ids.slice(0, limit), pieces: [] });
    return [toCells({ ...tokens, pieces }), idCells.map((cell) => ({ ...cell, text: cell.text.trim() }))];
  }, [tokens, limit]);
  const list = useMemo(() => tokens.ids.join(", "), [tokens]);
  const point = ({ target }: PointerEvent): void => {
    const { at } = (target as HTMLElement).dataset;
    setPointed(at === undefined ? null : Number(at));
  };
  const character = texts.find((cell) => covers(cell, pointed));
  const draw = (cells: Cell[], after: (cell: Cell) => string) =>
    cells.map((cell, index) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: several cells can share a position
      <Fragment key={index}>
        <Span cell={cell} marked={character !== undefined && covers(character, cell.at)} />
        {after(cell)}
      </Fragment>
    ));

  if (tokens.ids.length === 0) return <p className="encoded muted">The tokens appear here as you type.</p>;
  return (
    <section
      className="encoded"
      aria-label="Tokens and ids"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
      tabIndex={0}
      onPointerOver={point}
      onPointerLeave={() => setPointed(null)}
    >
      <p className="token-text" data-testid="encoded-text">
        {draw(texts, ({ newline }) => (newline ? "\n" : ""))}
      </p>
      <div className="actions">
        <h2>Ids</h2>
        <CopyButton quiet label="Copy ids" subject={list} onCopy={() => copy(list)} />
      </div>
      <p className="token-text" data-testid="encoded-ids">
        {draw(ids, () => " ")}
      </p>
      {tokens.ids.length > limit && (
        <div className="actions">
          <span className="muted">The first {exact(limit)} tokens are drawn.</span>
          <button type="button" onClick={() => setLimit(limit * 4)}>
            Draw more
          </button>
        </div>
      )}
    </section>
  );
});
