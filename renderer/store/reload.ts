// Carries the history over a reload.
import { type History, useHistory } from "./history.ts";
import { keep, kept } from "./tab-storage.ts";

/** What the page before this one left. A page that crashes leaves nothing, so it is not reopened in a loop. */
export function takeEarlierHistory(): History | null {
  const earlier: History | null = JSON.parse(kept("history") ?? "null");
  keep("history", "null");
  addEventListener("pagehide", () => {
    const { entries, index } = useHistory.getState();
    // A form's job is in the queue, which leads back to it.
    const withoutForms = entries.map(({ id, screen }) => ({ id, screen: { ...screen, form: null } }));
    keep("history", JSON.stringify({ entries: withoutForms, index }));
  });
  return earlier;
}
