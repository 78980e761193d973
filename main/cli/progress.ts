// Progress on standard error: a bar on a terminal, and an occasional line in a log.
import type { Phase, Progress } from "../contract/index.ts";
import { byteSize, clock, compact, pace } from "../presentation/wording.ts";

const VERBS: Record<Phase, string> = {
  starting: "Starting",
  verifying: "Verifying",
  tokenizing: "Tokenizing",
  shuffling: "Shuffling",
  merging: "Merging",
  mixing: "Mixing",
  syncing: "Syncing",
  scanning: "Scanning",
  searching: "Searching",
  flagging: "Flagging",
  matching: "Matching",
  converting: "Converting",
  warming: "Warming",
  evicting: "Evicting",
  replaying: "Replaying",
};
const BAR_WIDTH = 16;
const SECONDS_BEFORE_BAR = 0.25;
const SECONDS_BEFORE_FIRST_LINE = 1;
const MAX_SECONDS_BETWEEN_LINES = 30;

export class ProgressDisplay {
  #nextLineAt = SECONDS_BEFORE_FIRST_LINE;
  #barShown = false;

  update(progress: Progress): void {
    // A pipe has no total.
    const hasTotal = progress.bytesTotal > 0;
    if (!hasTotal && progress.bytesDone === 0) return;
    const { share, bytesPerSecond, secondsLeft } = pace(progress);
    this.draw(progress.phase, hasTotal ? share : null, progress.elapsedSeconds, [
      ...(bytesPerSecond > 0 ? [`${byteSize(bytesPerSecond)}/s`] : []),
      ...(secondsLeft === null || !hasTotal ? [] : [`${clock(secondsLeft)} left`]),
      ...(progress.tokens > 0
        ? [`${compact(progress.tokens)} tokens`, `${compact(progress.documents)} documents`]
        : []),
      byteSize(progress.bytesDone) + (hasTotal ? ` of ${byteSize(progress.bytesTotal)}` : ""),
    ]);
  }

  draw(phase: Phase, share: number | null, seconds: number, details: string[]): void {
    const figures = [...(share === null ? [] : [`${Math.floor(share * 100)}%`]), ...details].join("  ");
    const { stderr } = process;
    if (stderr.isTTY && process.env.TERM !== "dumb") {
      if (seconds < SECONDS_BEFORE_BAR) return;
      const bar = "━".repeat(Math.round((share ?? 0) * BAR_WIDTH)).padEnd(BAR_WIDTH, "·");
      // A line that wraps could not be drawn over.
      stderr.write(`\r${`${VERBS[phase]} ${bar} ${figures}`.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
      this.#barShown = true;
    } else if (seconds >= this.#nextLineAt) {
      stderr.write(`${VERBS[phase]} ${figures}\n`);
      this.#nextLineAt = seconds + Math.min(seconds, MAX_SECONDS_BETWEEN_LINES);
    }
  }

  clear(): void {
    if (this.#barShown) process.stderr.write("\r\x1b[K");
  }
}
