import type { ComponentType } from "react";
import type { DatasetInfo } from "../../main/contract/index.ts";
import { holdsFloats } from "../../main/presentation/reading.ts";
import type { Dataset } from "../store/dataset.ts";
import { Browse } from "./browse/Browse.tsx";
import { Checks, ChecksBadge } from "./checks/Checks.tsx";
import { Documents } from "./documents/Documents.tsx";
import { Memory } from "./memory/Memory.tsx";
import { Overview } from "./overview/Overview.tsx";
import { Playground } from "./playground/Playground.tsx";
import { Tokens } from "./tokens/Tokens.tsx";
import { Training } from "./training/Training.tsx";
import { Values } from "./values/Values.tsx";

interface ViewEntry {
  id: string;
  title: string;
  View: ComponentType<{ dataset: Dataset }>;
  /** Drawn in the tab, after the title. */
  Badge?: ComponentType<{ dataset: Dataset }>;
  /** Whether it has a tab for this data. */
  suits?: (info: DatasetInfo) => boolean;
}

const hasTokens = (info: DatasetInfo): boolean => !holdsFloats(info);
/** An archive of shards is shards again. */
const hasTensors = (info: DatasetInfo): boolean =>
  holdsFloats(info) || (info.format !== "stream" && info.shards.some((shard) => shard.tensor));

export const VIEWS: ViewEntry[] = [
  { id: "overview", title: "Overview", View: Overview, suits: hasTokens },
  { id: "browse", title: "Browse", View: Browse, suits: hasTokens },
  { id: "documents", title: "Documents", View: Documents, suits: hasTokens },
  { id: "tokens", title: "Tokens", View: Tokens, suits: hasTokens },
  { id: "checks", title: "Checks", View: Checks, Badge: ChecksBadge },
  { id: "memory", title: "Memory", View: Memory },
  { id: "training", title: "Training", View: Training, suits: hasTokens },
  { id: "playground", title: "Playground", View: Playground, suits: hasTokens },
  { id: "values", title: "Values", View: Values, suits: hasTensors },
];

/** The view on screen always has a tab. For floats, their values come first. */
export function tabsFor(info: DatasetInfo, shown: string): ViewEntry[] {
  const leads = ({ id }: ViewEntry): number => Number(id === "values" && holdsFloats(info));
  return VIEWS.filter(({ id, suits }) => id === shown || (suits?.(info) ?? true)).sort((a, b) => leads(b) - leads(a));
}
