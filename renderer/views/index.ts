import type { ComponentType } from "react";
import type { Dataset } from "../store/dataset.ts";
import { Browse } from "./browse/Browse.tsx";
import { Checks, ChecksBadge } from "./checks/Checks.tsx";
import { Memory } from "./memory/Memory.tsx";
import { Overview } from "./overview/Overview.tsx";
import { Playground } from "./playground/Playground.tsx";
import { Tokens } from "./tokens/Tokens.tsx";

interface ViewEntry {
  id: string;
  title: string;
  View: ComponentType<{ dataset: Dataset }>;
  /** Drawn in the tab, after the title. */
  Badge?: ComponentType<{ dataset: Dataset }>;
}

export const VIEWS: ViewEntry[] = [
  { id: "overview", title: "Overview", View: Overview },
  { id: "browse", title: "Browse", View: Browse },
  { id: "tokens", title: "Tokens", View: Tokens },
  { id: "checks", title: "Checks", View: Checks, Badge: ChecksBadge },
  { id: "memory", title: "Memory", View: Memory },
  { id: "playground", title: "Playground", View: Playground },
];
