import type { DatasetInfo } from "../../../main/contract/index.ts";
import { takesDtype } from "../../../main/presentation/reading.ts";
import { patternName } from "../../../main/presentation/token-wording.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { requestFocus } from "../../store/navigation.ts";

export function Evidence({ info }: { info: DatasetInfo }) {
  const { format, dtype, tokenizer, separator, indexed, evidence, boundaryPattern, masks } = info;
  const facts: Array<[string, string | null, string]> = [
    ["Format", format, evidence.format],
    ["Element type", dtype, evidence.dtype],
    ["Tokenizer", tokenizer?.name ?? null, evidence.tokenizer],
    ["Separator", separator === null ? null : `id ${separator}`, evidence.separator],
    ["Documents", indexed ? "by index" : separator === null ? null : "by separator", evidence.documents],
  ];
  if (boundaryPattern)
    facts.push(["Boundaries", patternName(boundaryPattern, tokenizer !== null), "In most of the first documents."]);
  if (masks.length > 0)
    facts.push(["Masks", masks.join(", "), "The Browse view dims tokens that are masked out of the loss."]);
  return (
    <section aria-label="How it is read">
      <h2>How it is read</h2>
      <dl className="evidence">
        {facts.map(([term, value, reason]) => (
          <div key={term}>
            <dt className="muted">{term}</dt>
            <dd>
              <bdi className="strong">{visible(value ?? "unknown")}</bdi>{" "}
              <span className="muted">{visible(reason)}</span>{" "}
              {term === "Element type" && takesDtype({ format }) && (
                <button type="button" className="link" onClick={() => requestFocus("read-as")}>
                  Read as…
                </button>
              )}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
