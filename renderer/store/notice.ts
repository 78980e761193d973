import { create } from "zustand";
import type { Failure, Outcome } from "../../main/contract/index.ts";

interface Notice {
  /** One that belongs to no view, such as a drop that could not be opened. */
  failure: Failure | null;
  /** A side effect of what the user has just done. */
  note: string | null;
  /** The button beside the note. */
  action: { label: string; run(): void } | null;
}

export const useNotice = create<Notice>(() => ({ failure: null, note: null, action: null }));

export function notify(failure: Failure | null): void {
  useNotice.setState({ failure, note: null, action: null });
}

export function showNote(note: string, action: Notice["action"] = null): void {
  useNotice.setState({ failure: null, note, action });
}

/** The value, or null once the user has been told why there is none. */
export function valueOrNotify<T>(outcome: Outcome<T>): T | null {
  if (outcome.ok) return outcome.value;
  if (outcome.failure.code !== "cancelled") notify(outcome.failure);
  return null;
}
