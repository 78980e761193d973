// A reload is a habit in a browser, so the tab comes back to the dataset that it showed.
import type { RecentDataset } from "../../main/contract/host.ts";
import { useDataset } from "../store/dataset.ts";
import { openRecent } from "../store/intake.ts";
import { keep, kept } from "./tab-storage.ts";

export function reopenAfterReload(): void {
  const earlier: RecentDataset | null = JSON.parse(kept("dataset") ?? "null");
  // Cleared first, so that data which brings the page down does so once.
  keep("dataset", "null");
  useDataset.subscribe(({ dataset }, { dataset: before }) => {
    if (dataset?.lifetime === before?.lifetime) return;
    keep("dataset", JSON.stringify(dataset && { ...dataset.source, name: dataset.info.name }));
  });
  if (earlier) void openRecent(earlier);
}
