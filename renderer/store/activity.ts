// Rates, from two readings of counters that only grow.
import type { MemoryStatus } from "../../main/contract/index.ts";
import { hitRate } from "../../main/presentation/reading.ts";

export interface CounterSample {
  status: Pick<MemoryStatus, "faults"> & {
    loader: Pick<MemoryStatus["loader"], "bytesRead" | "pageHits" | "pageMisses">;
  };
  /** In seconds. */
  at: number;
}

/** Null where the system does not say, and for the hit rate where nothing was read. The others are per second. */
export interface ActivityRates {
  at: number;
  hitRate: number | null;
  bytesRead: number;
  storageBytes: number | null;
  majorFaults: number | null;
  minorFaults: number | null;
}

type Count = number | null | undefined;

export function ratesBetween(earlier: CounterSample, later: CounterSample): ActivityRates {
  const [before, now] = [earlier.status, later.status];
  // A counter that fell was reset, so all of it is new.
  const growth = (from: Count, to: Count): number | null =>
    typeof to !== "number" ? null : to - ((from ?? 0) <= to ? (from ?? 0) : 0);
  const rate = (from: Count, to: Count): number | null => {
    const grown = growth(from, to);
    return grown === null ? null : grown / (later.at - earlier.at);
  };
  return {
    at: later.at,
    hitRate: hitRate({
      pageHits: growth(before.loader.pageHits, now.loader.pageHits),
      pageMisses: growth(before.loader.pageMisses, now.loader.pageMisses),
    }),
    bytesRead: rate(before.loader.bytesRead, now.loader.bytesRead) ?? 0,
    storageBytes: rate(before.faults?.storageBytes, now.faults?.storageBytes),
    majorFaults: rate(before.faults?.major, now.faults?.major),
    minorFaults: rate(before.faults?.minor, now.faults?.minor),
  };
}
