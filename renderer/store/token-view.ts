// Moves into and out of the Tokens view.
import { type VocabularyQuery, WHOLE_VOCABULARY } from "../../main/presentation/tables.ts";
import { useDataset } from "./dataset.ts";
import { showDocuments } from "./document-list.ts";
import { goTo, useNavigation } from "./navigation.ts";
import type { TokenPane } from "./place.ts";
import { find } from "./search.ts";

export function showPane(tokenPane: TokenPane): void {
  goTo({ view: "tokens", tokenPane });
}

export function refineVocabulary(change: Partial<VocabularyQuery>): void {
  useNavigation.setState(({ vocabulary }) => ({ vocabulary: { ...vocabulary, ...change } }));
}

export function showVocabulary(only: Partial<VocabularyQuery>): void {
  goTo({ view: "tokens", tokenPane: "vocabulary", vocabulary: { ...WHOLE_VOCABULARY, ...only } });
}

export function findToken({ id }: { id: number }): void {
  find({ kind: "ids", ids: [id] });
}

export function findDocuments(shortest: number, longest: number): void {
  // The Documents view refuses packed rows, in which Find can still go from separator to separator.
  if (useDataset.getState().dataset?.info.packed) find({ kind: "documents", shortest, longest });
  else showDocuments({ minTokens: shortest, maxTokens: longest });
}
