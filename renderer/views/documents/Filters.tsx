import { Download, Eraser } from "lucide-react";
import { useState } from "react";
import type { Flag } from "../../../main/contract/index.ts";
import { FLAG_WORDING, FLAGS } from "../../../main/presentation/cleaning.ts";
import { compact, visible } from "../../../main/presentation/wording.ts";
import { beginCleaning, proposePath } from "../../store/cleaning.ts";
import type { Dataset } from "../../store/dataset.ts";
import { refineFilter, useDocumentList } from "../../store/document-list.ts";
import type { DocumentQuery } from "../../store/place.ts";
import { MoreFilters } from "./MoreFilters.tsx";
import { SavePrompt } from "./SavePrompt.tsx";
import { TextFilters } from "./TextFilters.tsx";

const LABELS = { pattern: "Regular expression", minTokens: "Min tokens", maxTokens: "Max tokens" };

export function Filters({ dataset, query }: { dataset: Dataset; query: DocumentQuery }) {
  const { flagged, list } = useDocumentList();
  const [savingTo, setSavingTo] = useState<string | null>(null);
  const { flags, source } = query.filter;
  const mixed = dataset.info.mix?.sources.map(({ name }) => name) ?? [];
  const toggle = (flag: Flag): void =>
    refineFilter({ flags: FLAGS.filter((it) => flags.includes(it) !== (it === flag)) });
  const lack = (flag: Flag): string =>
    flag === "contaminated" ? "Choose a benchmark under More" : "Needs a tokenizer";
  return (
    <div className="document-filters">
      <fieldset className="actions flag-filters" aria-label="Flags">
        {FLAGS.map((flag) => {
          const [{ title, meaning }, count] = [FLAG_WORDING[flag], flagged?.[flag]];
          const isUnchecked = flagged !== null && count === undefined;
          return (
            <button
              key={flag}
              type="button"
              aria-pressed={flags.includes(flag)}
              disabled={isUnchecked && !flags.includes(flag)}
              title={isUnchecked ? lack(flag) : meaning}
              onClick={() => toggle(flag)}
            >
              {title} {count !== undefined && <span className="strong">{compact(count)}</span>}
            </button>
          );
        })}
        {mixed.length > 0 && (
          <select
            className="push"
            aria-label="Source"
            value={mixed.find((name) => name === source) ?? ""}
            onChange={({ target }) => refineFilter({ source: target.value || null })}
          >
            <option value="">All sources</option>
            {mixed.map((name) => (
              <option key={name} value={name}>
                {visible(name)}
              </option>
            ))}
          </select>
        )}
      </fieldset>
      <div className="actions">
        <TextFilters limits={query.filter} labels={LABELS} onChange={refineFilter} />
        <MoreFilters query={query} isMix={mixed.includes(source ?? "")} />
        <button
          type="button"
          className="push"
          disabled={!list?.count}
          onClick={() => void proposePath(dataset, "-documents.jsonl").then(setSavingTo)}
        >
          <Download />
          Save documents…
        </button>
        <button
          type="button"
          className="primary"
          disabled={!flagged || dataset.lost !== null}
          onClick={() => void beginCleaning(dataset)}
        >
          <Eraser />
          Clean…
        </button>
      </div>
      {savingTo !== null && list && (
        <SavePrompt
          dataset={dataset}
          query={query}
          count={list.count}
          proposed={savingTo}
          onClose={() => setSavingTo(null)}
        />
      )}
    </div>
  );
}
