import type { Failure } from "../../../main/contract/index.ts";
import type { Draft } from "../../store/draft.ts";

/** What must be put right before the job can start. Existing output is not that: it gets a question instead. */
export function blockingProblem({ preview, previewFailure }: Draft): Failure | null {
  const problem = previewFailure ?? preview?.problem ?? null;
  return problem?.code === "output-exists" ? null : problem;
}
