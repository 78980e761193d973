import { create } from "zustand";
import type { Failure, Preview, TokenizeOptions } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { openDataset } from "./dataset.ts";
import type { Task } from "./task.ts";

const TYPING_PAUSE_MS = 150;

/** A tokenize job, from its form to its end. */
export interface Draft {
  /** Tells one form from the next. */
  serial: number;
  options: TokenizeOptions;
  preview: Preview | null;
  /** Why there is no preview at all. */
  previewFailure: Failure | null;
  /** Whether the preview is of earlier options. */
  stale: boolean;
  job: Task | null;
  /** How the last attempt ended. */
  failure: Failure | null;
}

export const useDraft = create<{ draft: Draft | null }>(() => ({ draft: null }));

let serial = 0;
let previewing = new AbortController();

function update(change: Partial<Draft>): void {
  useDraft.setState(({ draft }) => ({ draft: draft && { ...draft, ...change } }));
}

function requestPreview(options: TokenizeOptions, delay: number): void {
  previewing.abort();
  previewing = new AbortController();
  const { signal } = previewing;
  setTimeout(async () => {
    if (signal.aborted) return;
    const outcome = await call("preview", options, { signal });
    if (signal.aborted) return;
    update({
      stale: false,
      preview: outcome.ok ? outcome.value : null,
      previewFailure: outcome.ok ? null : outcome.failure,
    });
  }, delay);
}

export function beginDraft(options: TokenizeOptions): void {
  useDraft.setState({
    draft: { serial: ++serial, options, preview: null, previewFailure: null, stale: true, job: null, failure: null },
  });
  requestPreview(options, 0);
}

/** With no change, looks at the input again. */
export function editDraft(change: Partial<TokenizeOptions>): void {
  const { draft } = useDraft.getState();
  if (!draft || draft.job) return;
  // Leave to replace one folder's output is not leave to replace another's.
  const options = { ...draft.options, ...(change.out !== undefined && { overwrite: false }), ...change };
  update({ options, stale: true, failure: null });
  requestPreview(options, TYPING_PAUSE_MS);
}

export function discardDraft(): void {
  previewing.abort();
  useDraft.setState({ draft: null });
}

export function dismissJobFailure(): void {
  update({ failure: null });
}

/** `overwrite` holds for this attempt only. */
export async function startJob(overwrite: boolean): Promise<void> {
  const { draft } = useDraft.getState();
  if (!draft || draft.job) return;
  const controller = new AbortController();
  update({ job: { progress: null, controller }, failure: null });
  const outcome = await call(
    "tokenize",
    { ...draft.options, overwrite },
    { signal: controller.signal, onProgress: (progress) => update({ job: { progress, controller } }) },
  );
  const report = outcome.ok ? outcome.value : null;
  if (report && (await openDataset({ paths: [report.out], tokenizer: null, report }))) return discardDraft();
  update({ job: null, failure: outcome.ok ? null : outcome.failure });
  // The attempt may have changed what is in the output folder.
  requestPreview(draft.options, 0);
}
