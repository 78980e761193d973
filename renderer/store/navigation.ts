// The spot that is on screen, and the moves that change it.
import { create } from "zustand";
import { firstSpot, isSame, type Selection, type Span, type Spot, selectionOf, spanOf } from "./place.ts";

/** A jump leaves some context above its token. */
const CONTEXT_ALIGN = 0.3;

interface Jump {
  at: number;
  /** How far down the view the token goes, from 0 to 1. */
  align: number;
  /** Whether the text gets the keyboard focus. */
  takeKeys: boolean;
}

interface Navigation extends Spot {
  /** The token that Browse is about: the first selected one while it is on screen, else the first. */
  focus: number;
  /** A request that Browse has not yet followed. */
  jump: Jump | null;
  /** The control that should get the keyboard focus. */
  asking: "position" | "query" | "separator" | "read-as" | null;
  /** Grows with each move that Back should undo. Other changes amend the latest step. */
  steps: number;
}

export const useNavigation = create<Navigation>(() => ({
  ...firstSpot(),
  focus: 0,
  jump: null,
  asking: null,
  steps: 0,
}));

export function currentSpot(): Spot {
  const { focus: _, jump: __, asking: ___, steps: ____, ...spot } = useNavigation.getState();
  return spot;
}

/** A move that Back undoes. */
export function takeStep(change: Partial<Navigation> = {}): void {
  useNavigation.setState(({ steps }) => ({ ...change, steps: steps + 1 }));
}

/** Takes a step, unless it is there already. */
export function goTo(change: Partial<Spot>): void {
  const now = useNavigation.getState();
  if (!isSame({ ...now, ...change }, now)) takeStep(change);
}

export function showView(view: string): void {
  goTo({ view });
}

/** Puts a whole spot on screen. */
export function enterSpot(spot: Spot, { isStep }: { isStep: boolean }): void {
  const change = { ...spot, focus: spot.top, jump: { at: spot.top, align: 0, takeKeys: false }, asking: null };
  if (isStep) takeStep(change);
  else useNavigation.setState(change);
}

export function select(selection: Selection | null): void {
  useNavigation.setState(({ top }) => ({ selection, focus: selection ? spanOf(selection).at : top }));
}

/** Browse calls this with the tokens that are visible. */
export function setVisibleSpan({ at, end }: Span): void {
  const { selection } = useNavigation.getState();
  const first = selection ? spanOf(selection).at : at;
  useNavigation.setState({ top: at, focus: first >= at && first < end ? first : at });
}

type JumpStyle = Partial<Omit<Jump, "at">>;

function jumpTo(at: number, length: number, style: JumpStyle): Partial<Navigation> {
  const jump = { at, align: CONTEXT_ALIGN, takeKeys: true, ...style };
  return { top: at, focus: at, selection: selectionOf(at, length), jump };
}

/** Selects tokens and scrolls to them, without a step. */
export function reveal(at: number, length: number, style: JumpStyle): void {
  useNavigation.setState(jumpTo(at, length, style));
}

/** `at` counts over the whole dataset. `length` tokens are highlighted from there. */
export function showToken(at: number, length = 1, style: JumpStyle = {}): void {
  takeStep({ view: "browse", ...jumpTo(at, length, style) });
}

export function showTensor(file: string, tensor: string | null = null): void {
  goTo({ view: "values", file, tensor, element: null });
}

export function requestFocus(asking: Navigation["asking"]): void {
  if (asking === "position") showView("browse");
  useNavigation.setState({ asking });
}
