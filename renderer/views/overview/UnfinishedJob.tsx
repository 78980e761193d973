import { useEffect, useState } from "react";
import type { Unfinished } from "../../../main/contract/index.ts";
import { isPending, writesTo } from "../../../main/contract/jobs.ts";
import { UnfinishedBanner } from "../../components/UnfinishedBanner.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { beginDraftOf, RESUMING, startJob } from "../../store/draft.ts";
import { useJobs } from "../../store/jobs.ts";
import { unfinishedIn } from "../../store/open-paths.ts";

export function UnfinishedJob({ dataset: { info } }: { dataset: Dataset }) {
  const [unfinished, setUnfinished] = useState<Unfinished | null>(null);
  const underWay = useJobs(({ jobs }) => jobs.some((job) => isPending(job) && writesTo(job, info.paths[0] ?? "")));
  useEffect(() => {
    let live = !underWay;
    setUnfinished(null);
    void unfinishedIn(info.paths).then((found) => live && setUnfinished(found));
    return () => {
      live = false;
    };
  }, [info, underWay]);
  if (!unfinished) return null;
  return (
    <UnfinishedBanner unfinished={unfinished}>
      <button type="button" onClick={() => beginDraftOf(unfinished)}>
        Show form
      </button>
      <button
        type="button"
        className="primary"
        onClick={() => {
          beginDraftOf(unfinished);
          startJob(RESUMING);
        }}
      >
        Resume
      </button>
    </UnfinishedBanner>
  );
}
