// Users reload browser tabs often, so a reloaded tab opens its dataset again.
import type { RecentDataset } from "../../main/contract/host.ts";
import { useDataset } from "../store/dataset.ts";
import { openRecent } from "../store/open-paths.ts";
import { keep, kept } from "../store/tab-storage.ts";

export function reopenAfterReload(): void {
  const earlier: RecentDataset | null = JSON.parse(kept("dataset") ?? "null");
  // Cleared first, so that a dataset which crashes the page is not reopened in a loop.
  keep("dataset", "null");
  useDataset.subscribe(({ dataset }, { dataset: before }) => {
    if (dataset?.lifetime === before?.lifetime) return;
    keep("dataset", JSON.stringify(dataset && { ...dataset.source, name: dataset.info.name }));
  });
  if (earlier) void openRecent(earlier);
}
