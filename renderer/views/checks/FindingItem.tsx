import { ArrowRight } from "lucide-react";
import type { Finding } from "../../../main/contract/index.ts";
import { asSentence, tokenPlace } from "../../../main/presentation/check-wording.ts";
import { placesOf } from "../../../main/presentation/excerpt.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { ShardName } from "../../components/ShardName.tsx";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showDocuments } from "../../store/document-list.ts";
import { showToken } from "../../store/navigation.ts";
import { findingPosition } from "../../store/positions.ts";
import { documentsBehind } from "./documents-behind.ts";
import { Quotation } from "./Quotation.tsx";

export function FindingItem({ dataset, finding }: { dataset: Dataset; finding: Finding }) {
  const { severity, code, file, tokenOffset, tokens, other, message, hint, expected, actual } = finding;
  const { shards } = dataset.info;
  const at = findingPosition(shards, finding);
  const start = shards[finding.shard ?? -1]?.start ?? 0;
  const [filter, { benchmarks }] = [documentsBehind(finding, dataset.info), dataset.settings];
  const judgedBy =
    code === "contamination" && benchmarks ? { benchmarks: benchmarks.paths, textField: benchmarks.textField } : {};
  const values = Object.entries({ Expected: expected, Actual: actual });
  return (
    <article className="finding" aria-label={code}>
      <StatusIcon status={severity} />
      <header>
        <code className="strong">{code}</code>
        {file !== null && (
          <span className="clipped muted">
            <ShardName file={file} />
          </span>
        )}
        {at !== null && !other && (
          <button type="button" className="link push" onClick={() => showToken(at, tokens ?? 1)}>
            {tokenOffset === null ? "Show shard" : `Show ${tokenPlace(at - start, at)}`}
            <ArrowRight />
          </button>
        )}
      </header>
      <p>{visible(asSentence(message))}</p>
      {(expected ?? actual) !== null && (
        <dl>
          {values.map(
            ([name, value]) =>
              value !== null && (
                <div key={name}>
                  <dt className="muted">{name}</dt> <dd>{visible(value)}</dd>
                </div>
              ),
          )}
        </dl>
      )}
      {at !== null && tokenOffset !== null && (
        <div className="quotations">
          {placesOf(finding).map((place) => (
            <Quotation
              key={`${place.shard} ${place.tokenOffset}`}
              dataset={dataset}
              place={place}
              finding={finding}
              captioned={other !== null}
            />
          ))}
        </div>
      )}
      <p className="muted">
        {visible(hint)}{" "}
        {filter && (
          <button type="button" className="link" onClick={() => showDocuments(filter, judgedBy)}>
            {code === "length-spike" ? "List these documents" : "List and remove these documents"}
          </button>
        )}
      </p>
    </article>
  );
}
