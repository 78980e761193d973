// What the Find field holds. It follows the searches that other views start, without taking on their mode.
import { create } from "zustand";
import type { Query } from "../../main/contract/index.ts";
import { grouped, parseIds } from "../../main/presentation/query.ts";
import { useDataset } from "./dataset.ts";
import { useNavigation } from "./navigation.ts";
import { isSame } from "./place.ts";
import { closeSearch, find, stepHit, useSearch } from "./search.ts";

interface FindForm {
  text: string;
  ignoreCase: boolean;
  isPattern: boolean;
  byId: boolean;
  /** Whether the ids came from a click elsewhere, so that the user has not chosen to search by ids. */
  isFilledIn: boolean;
  /** Whether Enter was pressed on something that is not ids. */
  isRefused: boolean;
}

const EMPTY: FindForm = {
  text: "",
  ignoreCase: false,
  isPattern: false,
  byId: false,
  isFilledIn: false,
  isRefused: false,
};

export const useFindForm = create<FindForm>(() => EMPTY);

/** Grouped as the search on show is. */
function typedQuery(): Query | null {
  const { text, ignoreCase, isPattern, byId } = useFindForm.getState();
  const byDocument = useNavigation.getState().query?.byDocument === true;
  // Without a tokenizer there is no text to search, only ids.
  if (!byId && useDataset.getState().dataset?.info.tokenizer) {
    return grouped({ kind: isPattern ? "pattern" : "text", text, ignoreCase }, byDocument);
  }
  const ids = parseIds(text);
  return ids && grouped({ kind: "ids", ids }, byDocument);
}

export function typeQuery(text: string): void {
  const before = useFindForm.getState();
  const amendsIds = text.startsWith(before.text) && /^[\d\s,-]+$/.test(text);
  useFindForm.setState({
    text,
    isRefused: false,
    ...(before.isFilledIn && !amendsIds && { byId: false, isFilledIn: false }),
  });
}

/** The same query again goes to its next hit, or with -1 to the one before. */
export function submitQuery(step: 1 | -1 = 1): void {
  if (useFindForm.getState().text === "") return;
  const [query, { search }] = [typedQuery(), useSearch.getState()];
  useFindForm.setState({ isRefused: !query });
  if (search && (search.counted || search.task) && isSame(search.query, query)) stepHit(step);
  else if (query) find(query);
}

/** A search that is on show is run again, or its count would be of the other setting. */
export function toggleSetting(name: "ignoreCase" | "isPattern"): void {
  useFindForm.setState((form) => ({ [name]: !form[name] }));
  const { query, view } = useNavigation.getState();
  if (query?.kind !== "text" && query?.kind !== "pattern") return;
  if (view === "browse" && useFindForm.getState().text !== "") submitQuery();
  else closeSearch();
}

export function toggleIds(): void {
  useFindForm.setState(({ byId }) => ({ byId: !byId, isFilledIn: false, isRefused: false }));
}

export function dismissRefusal(): void {
  useFindForm.setState({ isRefused: false });
}

function show(query: Query | null): void {
  if (query && isSame(query, typedQuery())) return;
  const { ignoreCase, isFilledIn } = useFindForm.getState();
  if (query?.kind === "text" || query?.kind === "pattern") {
    useFindForm.setState({
      ...EMPTY,
      text: query.text,
      ignoreCase: query.ignoreCase,
      isPattern: query.kind === "pattern",
    });
  } else if (query?.kind === "ids") {
    useFindForm.setState({ ...EMPTY, ignoreCase, text: query.ids.join(", "), byId: true, isFilledIn: true });
  } else if (query || isFilledIn) useFindForm.setState({ ...EMPTY, ignoreCase });
}

useNavigation.subscribe(({ query, view }, before) => {
  if (query !== before.query) show(query);
  if (query !== before.query || view !== before.view) dismissRefusal();
});

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime === before?.lifetime) return;
  useFindForm.setState(isSame(dataset?.info.paths, before?.info.paths) ? { isRefused: false } : EMPTY);
  if (dataset) show(useNavigation.getState().query);
});
