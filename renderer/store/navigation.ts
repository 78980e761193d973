import { create } from "zustand";

const MAX_HISTORY_STEPS = 200;
/** A jump leaves some context above its token. */
const CONTEXT_ALIGN = 0.3;

/** The tokens from `at` up to, but not including, `end`. */
export interface Span {
  at: number;
  end: number;
}

/** Each end is one token, or the few that spell one character. The keys move `head`. */
export interface Selection {
  anchor: Span;
  head: Span;
}

interface HistoryEntry {
  /** An id from the table of views. */
  view: string;
  /** Position of the first token on screen in Browse, kept while other views are up. */
  top: number;
  selection: Selection | null;
}

interface Jump {
  at: number;
  /** How far down the view the token goes, from 0 to 1. */
  align: number;
  /** Whether the text gets the keyboard focus. */
  takeKeys: boolean;
}

interface Navigation extends HistoryEntry {
  /** The token that Browse is about: the first selected one while it is on screen, else the first. */
  focus: number;
  /** A request that Browse has not yet followed. */
  jump: Jump | null;
  /** The control that should get the keyboard focus. */
  asking: "position" | "query" | "separator" | "read-as" | null;
  back: HistoryEntry[];
  forward: HistoryEntry[];
}

const START: Navigation = {
  view: "overview",
  top: 0,
  selection: null,
  focus: 0,
  jump: null,
  asking: null,
  back: [],
  forward: [],
};

export const useNavigation = create<Navigation>(() => START);

export function resetNavigation(): void {
  useNavigation.setState(START);
}

export function showView(view: string): void {
  useNavigation.setState({ view });
}

export function spanOf({ anchor, head }: Selection): Span {
  return { at: Math.min(anchor.at, head.at), end: Math.max(anchor.end, head.end) };
}

export function select(selection: Selection | null): void {
  useNavigation.setState(({ top }) => ({ selection, focus: selection ? spanOf(selection).at : top }));
}

export function selectRange(at: number, length: number): void {
  const end = at + Math.max(1, length);
  select({ anchor: { at, end: at + 1 }, head: { at: end - 1, end } });
}

/** Browse calls this with the tokens that are visible. */
export function setVisibleSpan({ at, end }: Span): void {
  const { selection } = useNavigation.getState();
  const first = selection ? spanOf(selection).at : at;
  useNavigation.setState({ top: at, focus: first >= at && first < end ? first : at });
}

const placeOf = ({ view, top, selection }: Navigation): HistoryEntry => ({ view, top, selection });

/** Goes to Browse, so that Back returns to what is on screen now. */
export function pushHistory(): void {
  useNavigation.setState((state) => ({
    view: "browse",
    back: [...state.back, placeOf(state)].slice(-MAX_HISTORY_STEPS),
    forward: [],
  }));
}

/** Selects tokens and scrolls to them, without a step in the history. */
export function reveal(at: number, length: number, how: Partial<Omit<Jump, "at">>): void {
  selectRange(at, length);
  useNavigation.setState({ jump: { at, align: CONTEXT_ALIGN, takeKeys: true, ...how } });
}

/** `at` counts over the whole dataset. `length` tokens are highlighted from there. */
export function showToken(at: number, length = 1): void {
  pushHistory();
  reveal(at, length, {});
}

export function stepHistory(way: "back" | "forward"): void {
  const state = useNavigation.getState();
  const place = state[way].at(-1);
  if (!place) return;
  const other = way === "back" ? "forward" : "back";
  useNavigation.setState({
    ...place,
    jump: { at: place.top, align: 0, takeKeys: false },
    [way]: state[way].slice(0, -1),
    [other]: [...state[other], placeOf(state)],
  });
}

export function requestFocus(asking: Navigation["asking"]): void {
  useNavigation.setState({ asking, ...(asking === "position" && { view: "browse" }) });
}
