import type { Failure, TokenizeOptions } from "../../../main/contract/index.ts";
import { FOLDER_IN_USE, isPending, type Job, writesTo } from "../../../main/contract/jobs.ts";
import { tokenizeCommand } from "../../../main/presentation/command.ts";
import type { Draft } from "../../store/draft.ts";

/** What the queue and the preview mean for a form. */
export interface FormState {
  /** The form's own job, while it waits or runs. */
  pending: Job<"tokenize"> | null;
  /** How its last attempt ended. */
  failure: Failure | null;
  /** What must be put right before a job can start. Existing output does not count: it gets a question instead. */
  problem: Failure | null;
  /** Whether the output folder holds an unfinished job that nothing is working on. */
  resumable: boolean;
}

export function formStateOf({ job, options, preview, previewFailure }: Draft, jobs: Job[]): FormState {
  const own = jobs.find(({ id }) => id === job);
  if (own?.method === "tokenize" && isPending(own)) {
    return { pending: own, failure: null, problem: null, resumable: false };
  }
  const taken = jobs.some((other) => isPending(other) && writesTo(other, options.out));
  const problem = taken ? FOLDER_IN_USE : (previewFailure ?? preview?.problem ?? null);
  return {
    pending: null,
    failure: own && "failure" in own.state ? own.state.failure : null,
    problem: problem?.code === "output-exists" ? null : problem,
    resumable: !taken && !!preview?.unfinished,
  };
}

/** Whether the form differs from the job that began in its folder. The engine makes the real check on resuming. */
export function differsFrom(begun: TokenizeOptions, { options, preview }: Pick<Draft, "options" | "preview">): boolean {
  const inUse = preview?.separator ? [preview.separator.text, String(preview.separator.id)] : [];
  const spelled = (it: TokenizeOptions): string =>
    tokenizeCommand({
      ...it,
      inputs: it.inputs.toSorted(),
      valInputs: it.valInputs.toSorted(),
      out: "",
      // The form's own spelling stands for any other that means the same.
      tokenizer: it.tokenizer === preview?.tokenizer?.source ? options.tokenizer : it.tokenizer,
      separator: it.separator !== null && inUse.includes(it.separator) ? options.separator : it.separator,
      // A job may go on to skip bad records.
      onBadRecord: options.onBadRecord === "skip" ? "skip" : it.onBadRecord,
      overwrite: false,
      resume: false,
    });
  return spelled(options) !== spelled(begun);
}
