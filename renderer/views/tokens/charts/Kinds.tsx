import type { Distributions } from "../../../../main/contract/index.ts";
import { KIND_NAMES } from "../../../../main/presentation/token-wording.ts";
import { counted, percent } from "../../../../main/presentation/wording.ts";
import { Meter } from "../../../components/Meter.tsx";
import { find } from "../../../store/search.ts";
import { Card, Nothing } from "./Card.tsx";

export function Kinds({ distributions: { kinds, tokens: total } }: { distributions: Distributions }) {
  return (
    <Card title="Scripts and kinds" note="Share of tokens. A word counts under the script of its first letter.">
      {kinds.length === 0 ? (
        <Nothing because="Choose a tokenizer to group tokens by script." />
      ) : (
        <ul className="kinds">
          {kinds
            .toSorted((a, b) => b.tokens - a.tokens)
            .map(({ kind, tokens, distinct }) => (
              <li key={kind}>
                <button
                  type="button"
                  className="quiet"
                  title={`${counted(tokens, "token")}. Click to list them.`}
                  onClick={() => find({ kind: "of-kind", tokenKind: kind })}
                >
                  <span>{KIND_NAMES[kind]}</span>
                  <Meter share={tokens / total} />
                  <span className="strong">{percent(tokens / total)}</span>
                  <span className="muted">{counted(distinct, "id")}</span>
                </button>
              </li>
            ))}
        </ul>
      )}
    </Card>
  );
}
