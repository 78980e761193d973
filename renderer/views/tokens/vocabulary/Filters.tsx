import { X } from "lucide-react";
import type { TokenKind } from "../../../../main/contract/index.ts";
import type { VocabularyQuery } from "../../../../main/presentation/tables.ts";
import { KIND_NAMES } from "../../../../main/presentation/token-wording.ts";
import { refineVocabulary } from "../../../store/token-view.ts";

/** Without a tokenizer there are only the ids that occur, and they have no text or kind. */
export function Filters({ query: { filter, kind, occurs, ids }, named }: { query: VocabularyQuery; named: boolean }) {
  return (
    <>
      <input
        type="search"
        aria-label="Filter the vocabulary"
        placeholder={named ? "Filter by text or id" : "Filter by id"}
        spellCheck={false}
        value={filter}
        onChange={({ target }) => refineVocabulary({ filter: target.value.toWellFormed() })}
      />
      <select
        aria-label="Kind"
        disabled={!named}
        value={kind ?? ""}
        onChange={({ target }) => refineVocabulary({ kind: (target.value || null) as TokenKind | null })}
      >
        <option value="">All kinds</option>
        {Object.entries(KIND_NAMES).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
      <select
        aria-label="Use"
        disabled={!named}
        value={String(occurs ?? "")}
        onChange={({ target }) => refineVocabulary({ occurs: target.value === "" ? null : target.value === "true" })}
      >
        <option value="">Used or not</option>
        <option value="true">Used</option>
        <option value="false">Never used</option>
      </select>
      {ids && (
        <button type="button" title="Show all ids" onClick={() => refineVocabulary({ ids: null })}>
          Ids {ids[0]} to {ids[1]}
          <X />
        </button>
      )}
    </>
  );
}
