import type { RecentDataset } from "./host.ts";

export const MAX_RECENT_DATASETS = 10;

export function withLatest(recent: RecentDataset[], latest: RecentDataset): RecentDataset[] {
  const others = recent.filter(({ paths }) => paths.join("\0") !== latest.paths.join("\0"));
  return [latest, ...others].slice(0, MAX_RECENT_DATASETS);
}
