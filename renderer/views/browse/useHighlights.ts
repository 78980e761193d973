import { useEffect, useMemo, useState } from "react";
import { call } from "../../client.ts";
import type { Dataset } from "../../store/dataset.ts";
import type { Span } from "../../store/place.ts";
import { useSearch } from "../../store/search.ts";
import { highlights, listedPositions } from "./highlights.ts";

/** The stretch that is searched moves in steps of this many tokens, with one step of margin on each side. */
const STEP = 1024;
const NONE: ReadonlySet<number> = new Set();

export function useHighlights({ info, lifetime }: Dataset, visibleSpan: Span | null): ReadonlySet<number> {
  const query = useSearch(({ search }) => (search?.failure ? undefined : search?.query));
  const [found, setFound] = useState<{ query: typeof query; positions: ReadonlySet<number> }>();
  const first = Math.floor((visibleSpan?.at ?? 0) / STEP) - 1;
  const last = Math.ceil((visibleSpan?.end ?? 0) / STEP) + 1;

  useEffect(() => {
    if (!query || ["documents", "of-kind", "pattern"].includes(query.kind) || lifetime.signal.aborted) return;
    let live = true;
    const reach =
      query.kind === "ids" ? query.ids.length : query.kind === "text" ? query.text.normalize("NFD").length * 3 : 0;
    const at = Math.max(0, first * STEP - reach);
    void call("read", { dataset: info.id, at, count: last * STEP + reach - at }).then((outcome) => {
      if (live && outcome.ok) setFound({ query, positions: highlights(outcome.value, query) });
    });
    return () => {
      live = false;
    };
  }, [info, lifetime, query, first, last]);

  // The engine's expressions are not JavaScript's, so only the hits that it has listed are marked.
  const hits = useSearch(({ search }) => (search?.query.kind === "pattern" ? search.hits : null));
  const listed = useMemo(() => hits && listedPositions(hits, first * STEP, last * STEP), [hits, first, last]);
  if (listed) return listed;

  return found && found.query === query ? found.positions : NONE;
}
