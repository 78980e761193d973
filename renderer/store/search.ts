import { create } from "zustand";
import type { Failure, Query, SearchResult } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { useDataset } from "./dataset.ts";
import { showView } from "./navigation.ts";

export interface Search {
  query: Query;
  result: SearchResult | null;
  failure: Failure | null;
}

export const useSearch = create<{ search: Search | null }>(() => ({ search: null }));

/** Searches the open dataset and lists the hits beside Browse. */
export function find(query: Query): void {
  const { dataset } = useDataset.getState();
  if (!dataset) return;
  showView("browse");
  const options = { dataset: dataset.info.id, query, from: 0, limit: 200 };
  void call("search", options, { signal: dataset.lifetime.signal }).then((outcome) => {
    const [result, failure] = outcome.ok ? [outcome.value, null] : [null, outcome.failure];
    useSearch.setState({ search: { query, result, failure } });
  });
}
