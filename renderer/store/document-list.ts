// The documents that the current spot asks for. Flagging reads all the data once, and later pages come at once.
import { create } from "zustand";
import { EVERY_DOCUMENT } from "../../main/contract/defaults.ts";
import type { DocumentFilter, DocumentList, Failure, FlagOptions, Params } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { type Dataset, markLostOnFailure, useDataset } from "./dataset.ts";
import { goTo, useNavigation } from "./navigation.ts";
import { type DocumentQuery, isSame } from "./place.ts";
import type { Task } from "./task.ts";

const BLOCK = 64;

interface DocumentListState {
  /** What `list`, `task` and `failure` are about. */
  query: DocumentQuery | null;
  /** With the rows from `offset` on. */
  list: DocumentList | null;
  offset: number;
  /** Of the whole set. It stays while only the filter or the order changes. */
  flagged: DocumentList["flagged"] | null;
  task: Task | null;
  failure: Failure | null;
}

const NOTHING: DocumentListState = { query: null, list: null, offset: 0, flagged: null, task: null, failure: null };

export const useDocumentList = create<DocumentListState>(() => NOTHING);

let wanted = { offset: 0, limit: 2 * BLOCK };

export function engineQuery({ info }: Dataset, { filter, flagging }: DocumentQuery): Omit<Params<"documents">, "page"> {
  return { dataset: info.id, check: null, flagging, filter };
}

/** One call at a time. When it ends, the next asks for whatever is wanted by then. */
export async function fetchDocuments(): Promise<void> {
  const [{ dataset }, { query, task }] = [useDataset.getState(), useDocumentList.getState()];
  if (!dataset || dataset.lifetime.signal.aborted || !query || task) return;
  const [controller, page] = [new AbortController(), wanted];
  const isLatest = (): boolean => useDocumentList.getState().task?.controller === controller;
  useDocumentList.setState({ task: { progress: null, controller }, failure: null });
  const outcome = await call(
    "documents",
    { ...engineQuery(dataset, query), page: { sort: query.sort, descending: query.descending, ...page } },
    {
      signal: AbortSignal.any([controller.signal, dataset.lifetime.signal]),
      onProgress: (progress) => isLatest() && useDocumentList.setState({ task: { progress, controller } }),
    },
  );
  if (!isLatest()) return;
  const isCurrent = query === useDocumentList.getState().query;
  useDocumentList.setState({ task: null });
  if (!outcome.ok && (isCurrent || outcome.failure.code === "cancelled")) {
    useDocumentList.setState({ failure: outcome.failure });
    return markLostOnFailure(dataset, outcome.failure);
  }
  if (outcome.ok && isCurrent)
    useDocumentList.setState({ list: outcome.value, offset: page.offset, flagged: outcome.value.flagged });
  if (!isCurrent || page !== wanted) await fetchDocuments();
}

export function showRows(first: number, last: number): void {
  const offset = Math.max(0, Math.floor(first / BLOCK) - 1) * BLOCK;
  const page = { offset, limit: (Math.floor(last / BLOCK) + 2) * BLOCK - offset };
  if (isSame(page, wanted)) return;
  wanted = page;
  void fetchDocuments();
}

function followSpot(): void {
  const [{ view, documents: query }, before] = [useNavigation.getState(), useDocumentList.getState()];
  if (view !== "documents" || query === before.query) return;
  // A call under way is worth waiting for, unless it reads the data for something that is no longer wanted.
  const hasSameFlags = isSame(query.flagging, before.query?.flagging);
  const goesOn = hasSameFlags && [null, query.filter.pattern].includes(before.query?.filter.pattern ?? null);
  if (!goesOn) before.task?.controller.abort();
  wanted = { offset: 0, limit: 2 * BLOCK };
  useDocumentList.setState({
    ...NOTHING,
    query,
    flagged: hasSameFlags ? before.flagged : null,
    task: goesOn ? before.task : null,
  });
  void fetchDocuments();
}

useNavigation.subscribe(followSpot);
useDataset.subscribe(({ dataset }, before) => {
  if (dataset?.lifetime === before.dataset?.lifetime) return;
  useDocumentList.setState(NOTHING);
  followSpot();
});

export function refineDocuments(change: Partial<DocumentQuery>): void {
  useNavigation.setState(({ documents }) => ({ documents: { ...documents, ...change }, document: null }));
}

export function refineFilter(change: Partial<DocumentFilter>): void {
  refineDocuments({ filter: { ...useNavigation.getState().documents.filter, ...change } });
}

export function refineFlagging(change: Partial<FlagOptions>): void {
  const { filter, flagging: before } = useNavigation.getState().documents;
  const flagging = { ...before, ...change };
  const flags = filter.flags.filter((flag) => flag !== "contaminated" || flagging.benchmarks.length > 0);
  refineDocuments({ flagging, filter: { ...filter, flags } });
}

export function showDocuments(only: Partial<DocumentFilter>, judgedBy: Partial<FlagOptions> = {}): void {
  const { documents } = useNavigation.getState();
  const [filter, flagging] = [
    { ...EVERY_DOCUMENT, ...only },
    { ...documents.flagging, ...judgedBy },
  ];
  goTo({ view: "documents", documents: { ...documents, filter, flagging }, document: null });
}
