import type { DatasetInfo } from "../../../main/contract/index.ts";
import { visible } from "../../../main/contract/wording.ts";
import { windowHint } from "../../components/hint.ts";

export function Evidence({ info: { format, dtype, tokenizer, separator, evidence } }: { info: DatasetInfo }) {
  const facts: Array<[string, string | null, string]> = [
    ["Format", format, evidence.format],
    ["Element type", dtype, evidence.dtype],
    ["Tokenizer", tokenizer?.name ?? null, evidence.tokenizer],
    ["Separator", separator === null ? null : `id ${separator}`, evidence.separator],
  ];
  return (
    <section aria-label="How it is read">
      <h2>How it is read</h2>
      <dl className="evidence">
        {facts.map(([term, value, reason]) => (
          <div key={term}>
            <dt className="muted">{term}</dt>
            <dd>
              <bdi className="strong">{visible(value ?? "unknown")}</bdi>{" "}
              <span className="muted">{windowHint(reason)}</span>
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
