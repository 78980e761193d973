import { create } from "zustand";
import { useDataset } from "./dataset.ts";
import { useDraft } from "./draft.ts";
import { useMixForm } from "./mix-form.ts";
import { showView } from "./navigation.ts";

interface Playground {
  text: string;
  /** Null follows the open dataset. */
  first: string | null;
  /** Null while there is only one pane. */
  second: string | null;
  /** Whether a special token that the text spells out becomes that token. */
  parseSpecials: boolean;
  /** Whether it has the window to itself, because no dataset is open. */
  alone: boolean;
}

export const usePlayground = create<Playground>(() => ({
  text: "Tokenizers don't split at words: 1234567, naïve, zażółć gęślą jaźń, 東京, 🙂",
  first: null,
  second: null,
  parseSpecials: false,
  alone: false,
}));

export function openPlayground(): void {
  if (useDataset.getState().dataset) showView("playground");
  else usePlayground.setState({ alone: true });
}

export function leavePlayground(): void {
  if (usePlayground.getState().alone) usePlayground.setState({ alone: false });
}

useDataset.subscribe(({ dataset }) => dataset && leavePlayground());
useDraft.subscribe(({ draft }) => draft && leavePlayground());
useMixForm.subscribe(({ form }) => form && leavePlayground());
