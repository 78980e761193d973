import type { Failure } from "../../../main/contract/index.ts";
import type { Draft } from "../../store/draft.ts";
import { isPending, type Job, writesTo } from "../../store/jobs.ts";

const FOLDER_TAKEN: Failure = {
  code: "output-busy",
  message: "A job in the queue writes to this folder.",
  hint: "Wait for it to end, or choose another folder.",
};

/** Where a form stands, given the queue. */
export interface Standing {
  /** The form's own job, while it waits or runs. */
  pending: Job | null;
  /** How its last attempt ended. */
  failure: Failure | null;
  /** What must be put right before a job can start. Existing output is not that: it gets a question instead. */
  problem: Failure | null;
  /** Whether the output folder holds an unfinished job that nothing is working on. */
  resumable: boolean;
}

export function standing({ job, options, preview, previewFailure }: Draft, jobs: Job[]): Standing {
  const own = jobs.find(({ id }) => id === job);
  if (isPending(own)) return { pending: own, failure: null, problem: null, resumable: false };
  const taken = jobs.some((other) => isPending(other) && writesTo(other, options.out));
  const problem = taken ? FOLDER_TAKEN : (previewFailure ?? preview?.problem ?? null);
  return {
    pending: null,
    failure: own?.state.is === "stopped" ? own.state.failure : null,
    problem: problem?.code === "output-exists" ? null : problem,
    resumable: !taken && !!preview?.unfinished,
  };
}
