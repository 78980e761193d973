import { create } from "zustand";
import type { Failure, Outcome } from "../../main/contract/index.ts";

interface Notice {
  /** One that belongs to no view, such as a drop that could not be opened. */
  failure: Failure | null;
  /** A side effect of what the user has just done. */
  note: string | null;
}

export const useNotice = create<Notice>(() => ({ failure: null, note: null }));

export function notify(failure: Failure | null): void {
  useNotice.setState({ failure, note: null });
}

export function showNote(note: string): void {
  useNotice.setState({ failure: null, note });
}

/** The value, or null once the user has been told why there is none. */
export function valueOrNotify<T>(outcome: Outcome<T>): T | null {
  if (outcome.ok) return outcome.value;
  if (outcome.failure.code !== "cancelled") notify(outcome.failure);
  return null;
}
