import type { Dataset } from "../store/dataset.ts";
import { resumeUnfinished, showUnfinishedForm, useUnfinished } from "../store/unfinished.ts";
import { UnfinishedBanner } from "./UnfinishedBanner.tsx";

/** Shown if the dataset is what a stopped job had written so far. */
export function UnfinishedOutput({ dataset }: { dataset: Dataset }) {
  const unfinished = useUnfinished(dataset.info.paths);
  if (!unfinished) return null;
  return (
    <UnfinishedBanner unfinished={unfinished}>
      <button type="button" onClick={() => showUnfinishedForm(unfinished)}>
        Show form
      </button>
      <button type="button" className="primary" onClick={() => resumeUnfinished(unfinished)}>
        Resume
      </button>
    </UnfinishedBanner>
  );
}
