import { create } from "zustand";
import type { RecentDataset } from "../../main/contract/host.ts";
import type { Outcome } from "../../main/contract/index.ts";
import { ask } from "../client.ts";
import { useDataset } from "./dataset.ts";

export const useRecent = create<{ recent: RecentDataset[] }>(() => ({ recent: [] }));

function adopt(outcome: Outcome<RecentDataset[]>): void {
  if (outcome.ok) useRecent.setState({ recent: outcome.value });
}

export function clearRecent(): void {
  void ask("clearRecent", null).then(adopt);
}

export function keepRecent(): void {
  void ask("recent", null).then(adopt);
  useDataset.subscribe(({ dataset }, { dataset: before }) => {
    if (!dataset || dataset.lifetime === before?.lifetime) return;
    void ask("remember", { ...dataset.source, name: dataset.info.name }).then(adopt);
  });
}
