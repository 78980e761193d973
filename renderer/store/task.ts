import type { Progress } from "../../main/contract/index.ts";

/** A long call, as the status bar shows it. */
export interface Task {
  /** Null until the first sample arrives. */
  progress: Progress | null;
  controller: Pick<AbortController, "abort">;
}
