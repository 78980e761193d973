/** What drive-window.ts measures in one fresh window. */
export interface DropSample {
  /** From the drop to painted text on Overview. */
  firstTextMs: number;
  /** Likewise in Browse, whose tab is pressed at that moment. */
  browseTextMs: number;
  /** Between frames while scrolling, for as long as the scan ran. */
  scanningFramesMs: number[];
  /** The same once it had ended. */
  idleFramesMs: number[];
  /** The engine process's highest, from the drop to the end of the scan. Unknown outside Linux. */
  peakAnonymousBytes: number | undefined;
}

/** What drive-steps.ts measures in one fresh window. */
export interface StepSample {
  /** To the first step's rows, before which the run's order has to be worked out. */
  firstMs: number;
  /** To the step before, after a look at this one. */
  pausedMs: number[];
  /** The same with no pause, so that nothing is ready ahead. */
  hurriedMs: number[];
}
