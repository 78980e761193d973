import { useEffect, useState } from "react";
import type { Failure, PreviewDocument } from "../../../main/contract/index.ts";
import { call } from "../../client.ts";
import type { Draft } from "../../store/draft.ts";

interface ShownPreview {
  documents: PreviewDocument[];
  /** What would stop a job on the chosen file. The whole form's preview may not have read that far. */
  problem: Failure | null;
  stale: boolean;
}

/** The first documents of one file, or with none chosen, those of the whole input. */
export function useShownPreview({ options, preview, stale }: Draft, file: string | null): ShownPreview {
  const [latest, setLatest] = useState<ShownPreview | null>(null);
  useEffect(() => {
    setLatest((earlier) => (file === null ? null : earlier && { ...earlier, stale: true }));
    // Waiting for the form's own preview also waits for a pause in the typing.
    if (file === null || stale) return;
    const controller = new AbortController();
    const { signal } = controller;
    void call("preview", { ...options, inputs: [file] }, { signal }).then((outcome) => {
      if (signal.aborted) return;
      const { documents, problem } = outcome.ok ? outcome.value : { documents: [], problem: outcome.failure };
      setLatest({ documents, problem, stale: false });
    });
    return () => controller.abort();
  }, [options, stale, file]);
  if (file !== null && latest) return latest;
  return { documents: preview?.documents ?? [], problem: null, stale: stale || file !== null };
}
