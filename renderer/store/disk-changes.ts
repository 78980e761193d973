// An open dataset keeps the files and headers that it was opened with. This notices when the disk no longer has them.
import type { FailureCode } from "../../main/contract/index.ts";
import type { CheckSettings } from "../../main/presentation/command.ts";
import { call } from "../client.ts";
import { refreshOthers } from "./comparison.ts";
import { type Dataset, markOutdated, openDataset, useDataset } from "./dataset.ts";
import { useNavigation } from "./navigation.ts";
import { notify } from "./notice.ts";

/** Each look lists the folders and asks for every file's size, which a network file system feels. */
const PAUSE_MS = 15_000;
/** These say nothing about the files. Any other failure means that they can no longer be listed. */
const UNRELATED: FailureCode[] = ["cancelled", "not-open", "engine-stopped"];

/** Asks the disk, and marks the dataset if so. */
export async function hasChanged(dataset: Dataset): Promise<boolean> {
  const { info, lifetime, outdated } = dataset;
  if (outdated || lifetime.signal.aborted) return outdated;
  const outcome = await call("changed", { dataset: info.id }, { signal: lifetime.signal });
  const changed = outcome.ok ? outcome.value : !UNRELATED.includes(outcome.failure.code);
  if (changed) markOutdated(dataset);
  return changed;
}

/** Opens the files again and checks them. If they are unchanged and the run does not finish, the verdict stands. */
export async function checkAgain(dataset: Dataset, settings: CheckSettings): Promise<void> {
  const isCurrent = !(await hasChanged(dataset)) && !dataset.lost;
  if (useDataset.getState().dataset?.lifetime !== dataset.lifetime) return;
  notify(null);
  await openDataset({ ...dataset.source, inPlace: true, settings, ...(isCurrent && { earlier: dataset }) });
}

export function watchDisk(): void {
  async function look(): Promise<void> {
    const { dataset } = useDataset.getState();
    if (dataset) await hasChanged(dataset);
    await refreshOthers();
  }
  async function lookAndWait(): Promise<void> {
    if (!document.hidden) await look();
    setTimeout(lookAndWait, PAUSE_MS);
  }
  void lookAndWait();
  addEventListener("focus", look);
  useNavigation.subscribe(({ view }, before) => ["checks", "tokens"].includes(view) && before.view !== view && look());
  // A scan may take long enough for the files to change under it.
  useDataset.subscribe(({ dataset }, before) => dataset?.validation && !before.dataset?.validation && look());
}
