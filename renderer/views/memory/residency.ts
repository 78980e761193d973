import type { FilePages } from "../../../main/contract/index.ts";

export interface ResidencyTotals {
  pages: number;
  residentPages: number;
  residentBytes: number;
  share: number;
  /** Files left out of the figures, because the system would not tell. */
  unknown: number;
}

/** Null when nothing is known about any of the files. */
export function cached(files: readonly FilePages[]): ResidencyTotals | null {
  const sum = { pages: 0, residentPages: 0, residentBytes: 0, unknown: 0 };
  for (const { pages, residentPages, pageSize } of files) {
    if (pages === null || residentPages === null || pageSize === null) {
      sum.unknown += 1;
      continue;
    }
    sum.pages += pages;
    sum.residentPages += residentPages;
    sum.residentBytes += residentPages * pageSize;
  }
  if (sum.unknown === files.length) return null;
  return { ...sum, share: sum.pages > 0 ? sum.residentPages / sum.pages : 0 };
}
