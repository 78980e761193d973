// Keeps a form's preview in step with its options.
import type { Failure, Outcome } from "../../main/contract/index.ts";

export const TYPING_PAUSE_MS = 150;

interface Previewer<Options> {
  request(options: Options, delay: number): void;
  cancel(): void;
}

/** Only the latest request is shown. `fetch` gives null if there is nothing to preview. */
export function previewer<Options, Preview>(
  fetch: (options: Options, signal: AbortSignal) => Promise<Outcome<Preview>> | null,
  show: (answer: { stale: false; preview: Preview | null; previewFailure: Failure | null }) => void,
): Previewer<Options> {
  let latest = new AbortController();
  return {
    request(options, delay) {
      latest.abort();
      latest = new AbortController();
      const { signal } = latest;
      setTimeout(async () => {
        if (signal.aborted) return;
        const outcome = await fetch(options, signal);
        if (signal.aborted) return;
        const [preview, previewFailure] = outcome?.ok ? [outcome.value, null] : [null, outcome?.failure ?? null];
        show({ stale: false, preview, previewFailure });
      }, delay);
    },
    cancel: () => latest.abort(),
  };
}
