// How the documents that two sets share are put into words.
import type { ComparedDocument, DocumentLists } from "../contract/index.ts";
import { exact } from "./wording.ts";

export type OverlapList = keyof DocumentLists;

export const OVERLAP_TITLES: Record<OverlapList, string> = {
  onlyA: "Only in A",
  onlyB: "Only in B",
  both: "In both",
  moved: "In another split",
};

export const OVERLAP_LISTS = Object.keys(OVERLAP_TITLES) as OverlapList[];

export function counterpartLine(list: OverlapList, { other }: ComparedDocument): string {
  if (other === null) return "";
  const place = `${exact(other)} in ${list === "onlyB" ? "A" : "B"}`;
  return list === "onlyA" || list === "onlyB" ? `an extra copy of ${place}` : place;
}
