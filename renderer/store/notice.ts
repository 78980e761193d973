import { create } from "zustand";
import type { Failure, Outcome } from "../../main/contract/index.ts";

/** A failure that belongs to no view, such as a drop that could not be opened. */
export const useNotice = create<{ failure: Failure | null }>(() => ({ failure: null }));

export function notify(failure: Failure | null): void {
  useNotice.setState({ failure });
}

/** The value, or null once the user has been told why there is none. */
export function valueOrNotify<T>(outcome: Outcome<T>): T | null {
  if (outcome.ok) return outcome.value;
  if (outcome.failure.code !== "cancelled") notify(outcome.failure);
  return null;
}
