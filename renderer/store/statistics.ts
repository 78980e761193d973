// The open dataset's figures as far as they are known: from the cache at once, else growing with the scan.
import { create } from "zustand";
import type { Distributions, Stats } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import { type Dataset, useDataset } from "./dataset.ts";

/** The pause between polls of a running scan. Each poll merges its counts and redraws the charts. */
const PAUSE_MS = 500;

interface Statistics {
  /** Null until something is known. `partial` and `fromCache` say how to label it. */
  stats: Stats | null;
  distributions: Distributions | null;
}

const UNKNOWN: Statistics = { stats: null, distributions: null };

export const useStatistics = create<Statistics>(() => UNKNOWN);

async function fetchStatistics({ info, lifetime: { signal } }: Dataset): Promise<void> {
  const [summary, distributions] = await Promise.all([
    call("summary", { dataset: info.id }, { signal }),
    call("distributions", { dataset: info.id }, { signal }),
  ]);
  // The scan reports its own failure, so a failed poll keeps the earlier figures.
  if (signal.aborted || !summary.ok || !distributions.ok || !summary.value) return;
  const known = useStatistics.getState().stats;
  if (known && !known.partial && summary.value.partial) return;
  useStatistics.setState({ stats: summary.value, distributions: distributions.value });
}

/** Returns a function that requests a poll. Requests made during a poll are merged into the next one. */
function follow(dataset: Dataset): () => Promise<void> {
  let [wanted, busy] = [false, false];
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted && !dataset.lifetime.signal.aborted) {
      wanted = false;
      await fetchStatistics(dataset);
      const scanning = useDataset.getState().dataset?.scan;
      if (scanning && useStatistics.getState().stats) await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
    busy = false;
  };
}

let refresh = async (): Promise<void> => {};

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime !== before?.lifetime) {
    useStatistics.setState(UNKNOWN);
    if (dataset) refresh = follow(dataset);
  } else if (dataset?.scan === before?.scan) return;
  const { stats, distributions } = useStatistics.getState();
  // Complete figures from the cache are kept until the validating scan has ended.
  const whole = stats?.partial === false && distributions?.partial === false;
  if (dataset && !(whole && dataset.scan)) void refresh();
});
