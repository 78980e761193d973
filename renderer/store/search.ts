import { create } from "zustand";
import type { Failure, Hit, Query, SearchResult } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { markLostOnFailure, useDataset } from "./dataset.ts";
import { pushHistory, requestFocus, reveal, useNavigation } from "./navigation.ts";
import type { Task } from "./task.ts";

const PAGE = 500;

export interface Search extends SearchResult {
  query: Query;
  /** The position from which `hits` are listed. */
  from: number;
  /** Whether `count` and `density` cover the whole stream. */
  counted: boolean;
  /** Whether `hits` reach the last one. */
  listed: boolean;
  /** Index into `hits`. */
  current: number | null;
  task: Task | null;
  failure: Failure | null;
}

export const useSearch = create<{ search: Search | null }>(() => ({ search: null }));

function update(change: Partial<Search>): void {
  useSearch.setState(({ search }) => ({ search: search && { ...search, ...change } }));
}

/** Lists a page of hits after those `kept`, and shows the first of them if `show`. Null unless the page came whole. */
async function list(from: number, kept: Hit[], show: boolean): Promise<Search | null> {
  const { dataset } = useDataset.getState();
  const { search } = useSearch.getState();
  if (!dataset || !search || dataset.lifetime.signal.aborted) return null;
  search.task?.controller.abort();
  const controller = new AbortController();
  const isLatest = (): boolean => useSearch.getState().search?.task?.controller === controller;
  const last = kept.at(-1)?.at;
  // Several hits can start in one token, so the page starts at the last one's and drops the repeats.
  const repeats = kept.filter(({ at }) => at === last).length;
  const limit = PAGE + repeats;
  let toShow = show;

  function take({ count, density, hits }: SearchResult): void {
    update({ hits: [...kept, ...hits.slice(repeats)], ...(!search?.counted && { count, density }) });
    if (toShow && hits.length > repeats) {
      toShow = false;
      showHit(kept.length);
    }
    // With the total known, the rest of the stream need not be read again.
    if (search?.counted && hits.length === limit) controller.abort();
  }

  update({
    from,
    hits: kept,
    listed: false,
    task: { progress: null, controller },
    failure: null,
    ...(kept.length === 0 && { current: null }),
  });
  const outcome = await call(
    "search",
    { dataset: dataset.info.id, query: search.query, from: last ?? from, limit },
    {
      signal: AbortSignal.any([controller.signal, dataset.lifetime.signal]),
      onProgress(progress) {
        if (!isLatest()) return;
        update({ task: { progress, controller } });
        if (progress.partial) take(progress.partial as SearchResult);
      },
    },
  );
  if (!isLatest()) return null;
  if (outcome.ok) {
    const { count, hits } = outcome.value;
    take(outcome.value);
    const all = from === 0 && kept.length + hits.length - repeats === count;
    update({ task: null, counted: true, listed: all || hits.length < limit });
  } else {
    update({ task: null, failure: outcome.failure.code === "cancelled" ? null : outcome.failure });
    markLostOnFailure(dataset, outcome.failure);
  }
  const after = useSearch.getState().search;
  return after && (outcome.ok || after.hits.length === kept.length + PAGE) ? after : null;
}

/** Searches the open dataset and lists the hits in Browse. */
export function find(query: Query): void {
  if (useDataset.getState().dataset?.lifetime.signal.aborted !== false) return;
  closeSearch();
  pushHistory();
  const nothing = { count: 0, hits: [], density: [], counted: false, listed: false };
  useSearch.setState({ search: { ...nothing, query, from: 0, current: null, task: null, failure: null } });
  void list(0, [], true);
}

export function listMore(show = false): void {
  const { search } = useSearch.getState();
  if (search && !search.listed && !search.task) void list(search.from, search.hits, show);
}

export function listFrom(position: number): void {
  void list(position, [], true);
}

export function showHit(index: number): void {
  const hit = useSearch.getState().search?.hits[index];
  if (!hit) return;
  update({ current: index });
  reveal(hit.at, hit.tokens, { takeKeys: false });
}

/** The engine lists only forwards, so this bisects for a page that reaches across `position`. One try is usual. */
async function showHitBefore(position: number, { count }: Search): Promise<void> {
  const tokens = useDataset.getState().dataset?.info.tokens ?? 0;
  let [low, high] = [0, position];
  let from = Math.max(0, position - Math.ceil(((tokens / Math.max(1, count)) * PAGE) / 4));
  for (;;) {
    const page = await list(from, [], false);
    if (!page) return;
    const index = page.hits.findLastIndex(({ at }) => at < position);
    const reaches = page.listed || index < page.hits.length - 1;
    if (index < 0) high = from;
    else low = page.hits[index]?.at ?? low;
    if ((index >= 0 && reaches) || from === low) return showHit(Math.max(0, index));
    from = Math.floor((low + high) / 2);
  }
}

/** From the current hit while it is on screen, and else from where the user has scrolled to. */
export function stepHit(step: 1 | -1): void {
  const { search } = useSearch.getState();
  if (!search) {
    requestFocus("query");
    return;
  }
  const { hits, current, listed, from } = search;
  const { focus, view } = useNavigation.getState();
  if (view !== "browse") pushHistory();
  const onHit = current !== null && hits[current]?.at === focus;
  const lastBefore = hits.findLastIndex(({ at }) => at < focus);
  const next = onHit ? current + step : lastBefore + Math.max(0, step);
  const covered = onHit || (focus >= from && (listed || lastBefore < hits.length - 1));
  if (covered && hits[next]) showHit(next);
  else if (search.task) return;
  else if (!covered) step > 0 ? listFrom(focus) : void showHitBefore(focus, search);
  else if (step > 0 && !listed) listMore(true);
  else if (step > 0) from > 0 ? listFrom(0) : showHit(0);
  else if (from > 0) void showHitBefore(focus, search);
  else if (listed) showHit(hits.length - 1);
}

export function closeSearch(): void {
  useSearch.getState().search?.task?.controller.abort();
  useSearch.setState({ search: null });
}

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime !== before?.lifetime) closeSearch();
});
