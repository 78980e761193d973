import type { Phase } from "../../main/contract/index.ts";
import { byteSize, clock, compact, pace } from "../../main/presentation/wording.ts";
import { useBrowser } from "../browser/state.ts";
import type { Task } from "../store/task.ts";
import { CopyCommand } from "./CopyButton.tsx";

const PHASES: Partial<Record<Phase, string>> = {
  starting: "starting",
  verifying: "verifying shards",
  shuffling: "shuffling",
  matching: "comparing near copies",
  merging: "merging",
  syncing: "writing to disk",
};

interface Props {
  title: string;
  task: Task;
  /** Left out when the screen shows the command already. */
  command?: string;
}

export function TaskBar({ title, task: { progress, controller }, command }: Props) {
  const { share, bytesPerSecond, secondsLeft } = progress
    ? pace(progress)
    : { share: 0, bytesPerSecond: 0, secondsLeft: null };
  // The server may have stopped, and the work with it.
  const isCutOff = useBrowser(({ connection }) => connection === "lost" || connection === "refused");
  const phase = isCutOff ? "no answer from the server" : PHASES[progress?.phase ?? "starting"];
  return (
    <section className="task-bar" aria-label={title} data-stale={isCutOff || undefined}>
      <bdi className="clipped strong">{title}</bdi>
      <progress aria-label={title} value={share} />
      <span className="task-share">{Math.floor(share * 100)}%</span>
      {progress && progress.bytesDone > 0 && !isCutOff && (
        <span className="task-figures muted">
          <span>
            {byteSize(progress.bytesDone)} of {byteSize(progress.bytesTotal)}
          </span>
          {progress.documents > 0 && <span>{compact(progress.documents)} documents</span>}
          {progress.tokens > 0 && <span>{compact(progress.tokens)} tokens</span>}
          {bytesPerSecond > 0 && <span>{byteSize(bytesPerSecond)}/s</span>}
        </span>
      )}
      <span className="push">{phase ?? (secondsLeft !== null && `${clock(secondsLeft)} left`)}</span>
      {command && <CopyCommand quiet command={command} />}
      <button type="button" onClick={() => controller.abort()}>
        Cancel
      </button>
    </section>
  );
}
