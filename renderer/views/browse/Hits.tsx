import "./hits.css";
import { ChevronDown, ChevronUp, Group, X } from "lucide-react";
import type { DocumentFilter, Query } from "../../../main/contract/index.ts";
import { searchCommand } from "../../../main/presentation/command.ts";
import { countedAs, grouped } from "../../../main/presentation/query.ts";
import { KIND_NAMES } from "../../../main/presentation/token-wording.ts";
import { counted, exact, pace, tokenLabel, visible } from "../../../main/presentation/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showDocuments } from "../../store/document-list.ts";
import { closeSearch, find, listFrom, listMore, type Search, stepHit, useSearch } from "../../store/search.ts";
import { HitList } from "./HitList.tsx";
import { eitherForm } from "./highlights.ts";

function subject(query: Query): string {
  if (query.kind === "text") return tokenLabel(query.text);
  if (query.kind === "pattern") return `/${visible(query.text)}/`;
  if (query.kind === "ids") return `${query.ids.length > 1 ? "ids" : "id"} ${query.ids.join(", ")}`;
  if (query.kind === "id-range") return `ids ${query.first} – ${query.last}`;
  if (query.kind === "of-kind") return KIND_NAMES[query.tokenKind];
  const { shortest, longest } = query;
  return shortest === longest ? counted(longest, "token") : `${exact(shortest)} – ${exact(longest)} tokens`;
}

/** A total is called one only when the whole stream has been read. */
function tally({ query, count, counted: whole, task, current, from, listed, hits: list }: Search): string {
  const hits = counted(count, countedAs(query));
  if (!whole) return task ? `${hits} so far` : `Stopped after ${hits}`;
  // A list that neither starts at the first hit nor ends at the last does not tell a hit's number.
  const before = from === 0 ? 0 : listed ? count - list.length : null;
  return current !== null && before !== null ? `${exact(before + current + 1)} of ${hits}` : hits;
}

/** The documents that hold the hits, where a filter can say that. */
function asFilter(query: Query): Partial<DocumentFilter> | null {
  if (query.kind === "documents") return { minTokens: query.shortest, maxTokens: query.longest };
  if (query.kind !== "text" && query.kind !== "pattern") return null;
  return { pattern: (query.ignoreCase ? "(?i)" : "") + (query.kind === "text" ? eitherForm(query.text) : query.text) };
}

function advice({ query, counted, task, count }: Search): string {
  if (task) return "Searching…";
  if (!counted) return "Nothing was found before the search stopped.";
  if (count > 0) return "There are no hits from here on.";
  if (query.kind === "documents") return "No document has such a length.";
  return `It occurs nowhere in the data.${"ignoreCase" in query && !query.ignoreCase ? " Try without “Match case”." : ""}`;
}

export function Hits({ dataset }: { dataset: Dataset }) {
  const search = useSearch((state) => state.search);
  if (!search) return null;
  const { query, hits, task, failure, from, listed, current } = search;
  const filter = asFilter(query);
  const none = hits.length === 0;
  return (
    <section className="hits" aria-label="Search results">
      <div className="toolbar">
        <bdi className="chip">{subject(query)}</bdi>
        <span className="strong" role="status">
          {!failure && tally(search)}
        </span>
        {task && (
          <>
            <progress aria-label="Searching" value={task.progress ? pace(task.progress).share : 0} />
            <button type="button" className="link" onClick={() => task.controller.abort()}>
              Cancel
            </button>
          </>
        )}
        {!task && !failure && !listed && (
          <button type="button" className="link" title={`${exact(hits.length)} are listed`} onClick={() => listMore()}>
            {search.counted ? "List more" : "Resume"}
          </button>
        )}
        {!task && from > 0 && (
          <button type="button" className="link" title={`Listed from token ${exact(from)}`} onClick={() => listFrom(0)}>
            List from the start
          </button>
        )}
        {filter && !none && (
          <button type="button" className="link" onClick={() => showDocuments(filter)}>
            List the documents
          </button>
        )}
        <div className="tool-group push">
          <CopyCommand quiet command={searchCommand(dataset.source, query)} />
          {query.kind !== "documents" && (
            <IconButton
              icon={Group}
              label="Group by document"
              pressed={query.byDocument === true}
              onClick={() => find(grouped(query, !query.byDocument))}
            />
          )}
          <IconButton icon={ChevronUp} label="Previous hit" disabled={none} onClick={() => stepHit(-1)} />
          <IconButton icon={ChevronDown} label="Next hit" disabled={none} onClick={() => stepHit(1)} />
          <IconButton icon={X} label="Close search" onClick={closeSearch} />
        </div>
      </div>
      {failure && <FailureBanner failure={failure} />}
      {!none && <HitList hits={hits} current={current} documents={query.kind === "documents"} />}
      {none && !failure && <p className="placeholder muted">{advice(search)}</p>}
    </section>
  );
}
