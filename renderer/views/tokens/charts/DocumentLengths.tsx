import type { Distributions } from "../../../../main/contract/index.ts";
import { percentileName } from "../../../../main/presentation/token-wording.ts";
import { compact, counted, exact, percent } from "../../../../main/presentation/wording.ts";
import { findDocuments } from "../../../store/token-view.ts";
import { Card, Nothing } from "./Card.tsx";
import { Plot } from "./Plot.tsx";
import { binAxis, linearScale, logScale, tickText } from "./scales.ts";

const TITLE = "Document lengths";

export function DocumentLengths({
  distributions: { lengths, lengthPercentiles, partial },
}: {
  distributions: Distributions;
}) {
  const documents = lengths.reduce((sum, { count }) => sum + count, 0);
  if (documents === 0) {
    return (
      <Card title={TITLE} note="In tokens.">
        <Nothing
          because={
            partial ? "No document has ended so far." : "No separator is known, so documents cannot be told apart."
          }
        />
      </Card>
    );
  }
  const rules = lengthPercentiles
    .filter(({ percent }) => percent === 50)
    .map(({ tokens }) => ({ x: lengths.findIndex(({ last }) => last >= tokens), title: "median" }));
  return (
    <Card title={TITLE} note={`${counted(documents, "document")}, each with its separator.`}>
      <Plot
        label={TITLE}
        points={lengths}
        mark="bars"
        x={{ ...binAxis(lengths, logScale(lengths.at(-1)?.last ?? 1).ticks), title: "Tokens in a document (log)" }}
        y={{
          ...linearScale(0, Math.max(...lengths.map(({ count }) => count))),
          title: "Documents",
          of: ({ count }) => count,
          format: tickText,
        }}
        rules={rules}
        describe={({ first, last, count }) => (
          <>
            <p className="strong">
              {first === last ? counted(first, "token") : `${exact(first)} to ${exact(last)} tokens`}
            </p>
            {counted(count, "document")}, {percent(count / documents)}
          </>
        )}
        action="Click to list these documents"
        onPick={({ first, last, count }) => count > 0 && findDocuments(first, last)}
      />
      <ul className="percentiles" aria-label="Percentiles">
        {lengthPercentiles.map(({ percent, tokens }) => (
          <li key={percent}>
            <button
              type="button"
              className="quiet"
              title={`List the documents of ${counted(tokens, "token")}`}
              onClick={() => findDocuments(tokens, tokens)}
            >
              {percentileName(percent)} <span className="strong">{compact(tokens)}</span>
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}
