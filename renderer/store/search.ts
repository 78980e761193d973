// The hits of the query that the current spot holds.
import { create } from "zustand";
import type { Failure, Hit, Query, SearchResult } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { markLostOnFailure, useDataset } from "./dataset.ts";
import { requestFocus, reveal, showView, takeStep, useNavigation } from "./navigation.ts";
import { isSame, spanOf } from "./place.ts";
import type { Task } from "./task.ts";

const PAGE = 500;
const MAX_FINISHED = 8;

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

/** The latest finished searches of this dataset, so that Back returns to a list as it was, without reading again. */
let finished: Search[] = [];

function replaceSearch(search: Search | null): void {
  const left = useSearch.getState().search;
  left?.task?.controller.abort();
  if (left?.counted && !left.task && !left.failure) {
    finished = [left, ...finished.filter(({ query }) => !isSame(query, left.query))].slice(0, MAX_FINISHED);
  }
  useSearch.setState({ search });
}

function begin(query: Query): void {
  const nothing = { count: 0, hits: [], density: [], counted: false, listed: false };
  replaceSearch({ ...nothing, query, from: 0, current: null, task: null, failure: null });
}

/** Searches the open dataset, and lists the hits from a position on in Browse. */
export function find(query: Query, { from = 0, isStep = true } = {}): void {
  if (useDataset.getState().dataset?.lifetime.signal.aborted !== false) return;
  begin(query);
  (isStep ? takeStep : useNavigation.setState)({ view: "browse", query });
  void list(from, [], true);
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
async function showHitBefore(position: number, { count, counted, density }: Search): Promise<void> {
  const tokens = useDataset.getState().dataset?.info.tokens ?? 0;
  const startOf = (section: number): number => Math.floor((section * tokens) / density.length);
  // The hit is in the last section that has any before the position's own, or later.
  const section = counted ? density.findLastIndex((hits, index) => hits > 0 && startOf(index + 1) < position) : -1;
  let [low, high] = [section < 0 ? 0 : startOf(section), position];
  let from = Math.max(low, position - Math.ceil(((tokens / Math.max(1, count)) * PAGE) / 4));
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
  if (useNavigation.getState().query) showView("browse");
  const { search } = useSearch.getState();
  if (!search) {
    requestFocus("query");
    return;
  }
  const { hits, current, listed, from } = search;
  const { focus } = useNavigation.getState();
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
  else void showHitBefore(useDataset.getState().dataset?.info.tokens ?? 0, search);
}

export function closeSearch(): void {
  useNavigation.setState({ query: null });
}

/** Makes the hit at the selection the current one. */
function markSelectedHit(): void {
  const [{ search }, { selection }] = [useSearch.getState(), useNavigation.getState()];
  const at = selection && spanOf(selection).at;
  if (!search || search.hits[search.current ?? -1]?.at === at) return;
  const index = search.hits.findIndex((hit) => hit.at === at);
  if (index >= 0) update({ current: index });
}

/** After Back, a reload, a link or another tokenizer, the hits are those of the spot's query, and the text stays put. */
function followSpot(): void {
  const { query, view, top, selection } = useNavigation.getState();
  if (isSame(query, useSearch.getState().search?.query ?? null)) return;
  const known = finished.find((search) => isSame(search.query, query));
  // A search reads all the data, so it waits until its hits would be seen.
  const isDue = view === "browse" && useDataset.getState().dataset?.lifetime.signal.aborted === false;
  if (known || !query || !isDue) replaceSearch(known ?? null);
  else {
    begin(query);
    void list(0, [], top === 0 && !selection).then(markSelectedHit);
  }
}

useNavigation.subscribe(({ query, view, jump }, before) => {
  if (query !== before.query || view !== before.view) followSpot();
  if (jump && jump !== before.jump) markSelectedHit();
});

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime === before?.lifetime) return;
  replaceSearch(null);
  finished = [];
  followSpot();
});
