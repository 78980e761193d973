import { memo, useEffect, useState } from "react";
import type { DatasetInfo } from "../../../main/contract/index.ts";
import { call } from "../../client.ts";
import { showToken } from "../../store/navigation.ts";
import { type Cell, toCells } from "../../tokens/cells.ts";
import { TokenSpan } from "../../tokens/TokenSpan.tsx";

/** Fills three lines of a wide window, even at a character a token. */
const TOKENS = 600;

export const FirstLines = memo(function FirstLines({ info, lifetime }: { info: DatasetInfo; lifetime: AbortSignal }) {
  const [cells, setCells] = useState<Cell[]>([]);

  useEffect(() => {
    setCells([]);
    // A file that cannot be read is reported by the scan.
    void call("read", { dataset: info.id, at: 0, count: TOKENS }, { signal: lifetime }).then((outcome) => {
      if (outcome.ok && !lifetime.aborted) setCells(toCells(outcome.value, info.separator));
    });
  }, [info, lifetime]);

  return (
    <section className="first-lines" aria-label="First lines">
      <div className="actions">
        <h2>First lines</h2>
        <button type="button" className="link push" onClick={() => showToken(0)}>
          Read on
        </button>
      </div>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the button above is the keyboard's way */}
      <p
        className="token-text"
        onClick={({ target }) =>
          getSelection()?.isCollapsed && showToken(Number((target as HTMLElement).dataset.at ?? 0))
        }
      >
        {cells.map((cell, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: several cells can share a position
          <TokenSpan key={index} cell={cell} />
        ))}
      </p>
    </section>
  );
});
