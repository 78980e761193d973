import { create } from "zustand";

interface Navigation {
  /** An id from the table of views. */
  view: string;
  /** Position of the first token on show in Browse, kept while other views are up. */
  top: number;
  /** The token that Browse is about: the marked one while it is on show, else the first. */
  focus: number;
  /** The token picked out in Browse. */
  mark: number | null;
  /** How many tokens are picked out, from `mark` on. */
  length: number;
  /** A request that Browse has not yet followed. */
  jump: { at: number } | null;
  /** Whether the "Go to token" field should take the focus. */
  askingPosition: boolean;
}

const START: Navigation = {
  view: "overview",
  top: 0,
  focus: 0,
  mark: null,
  length: 1,
  jump: null,
  askingPosition: false,
};

export const useNavigation = create<Navigation>(() => START);

export function resetNavigation(): void {
  useNavigation.setState(START);
}

export function showView(view: string): void {
  useNavigation.setState({ view });
}

/** `at` counts over the whole dataset. `length` tokens are highlighted from there. */
export function showToken(at: number, length = 1): void {
  useNavigation.setState({ view: "browse", mark: at, length, jump: { at } });
}

export function askPosition(): void {
  useNavigation.setState({ view: "browse", askingPosition: true });
}
