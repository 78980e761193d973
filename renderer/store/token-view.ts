// Where the user is in the Tokens view. It is kept while they follow a number to its text and come back.
import { create } from "zustand";
import { type VocabularyQuery, WHOLE_VOCABULARY } from "../../main/presentation/tables.ts";
import { useDataset } from "./dataset.ts";
import { showView } from "./navigation.ts";
import { find } from "./search.ts";

export type TokenPane = "distributions" | "vocabulary" | "compare";

interface TokenView {
  pane: TokenPane;
  query: VocabularyQuery;
}

const START: TokenView = { pane: "distributions", query: WHOLE_VOCABULARY };

export const useTokenView = create<TokenView>(() => START);

useDataset.subscribe(({ dataset }, before) => {
  if (dataset?.lifetime === before.dataset?.lifetime) return;
  // Another tokenizer for the same files leaves the pane up.
  const reopened = dataset?.info.paths.join("\0") === before.dataset?.info.paths.join("\0");
  useTokenView.setState({ ...(!reopened && START), query: { ...WHOLE_VOCABULARY } });
});

export function showPane(pane: TokenPane): void {
  useTokenView.setState({ pane });
  showView("tokens");
}

export function refineVocabulary(change: Partial<VocabularyQuery>): void {
  useTokenView.setState(({ query }) => ({ query: { ...query, ...change } }));
}

export function showVocabulary(only: Partial<VocabularyQuery>): void {
  refineVocabulary({ ...WHOLE_VOCABULARY, ...only });
  showPane("vocabulary");
}

export function findToken({ id }: { id: number }): void {
  find({ kind: "ids", ids: [id] });
}

export function findDocuments(shortest: number, longest: number): void {
  find({ kind: "documents", shortest, longest });
}
