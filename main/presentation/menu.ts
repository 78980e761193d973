// The menus, which Electron draws on the desktop and the page draws in a browser.
import type { MenuCommand, RecentDataset } from "../contract/host.ts";
import { tokenLabel, visible } from "./wording.ts";

export interface MenuItem {
  command: MenuCommand;
  /** An ampersand marks the mnemonic. */
  label: string;
  /** As Electron spells them. */
  keys?: string;
  macKeys?: string;
  /** Where a browser keeps the usual ones for itself. */
  browserKeys?: string;
  needsDataset?: true;
}

/** The system's own items, which a browser has too. */
export type MenuRole =
  | "quit"
  | "undo"
  | "redo"
  | "cut"
  | "copy"
  | "paste"
  | "selectAll"
  | "zoomIn"
  | "zoomOut"
  | "resetZoom"
  | "togglefullscreen"
  | "toggleDevTools";

export type MenuEntry = MenuItem | { role: MenuRole } | "rule" | "recent" | "views";

const item = (command: MenuCommand, label: string, keys?: string): MenuItem => ({
  command,
  label,
  ...(keys && { keys }),
});
const datasetItem: typeof item = (...parts) => ({ ...item(...parts), needsDataset: true });
const roles = (...names: MenuRole[]): MenuEntry[] => names.map((role) => ({ role }));

export const RECENT_LABEL = "Open &Recent";
export const CLEAR_RECENT = item("clear-recent", "&Clear Recent");

export const MENUS: Array<{ label: string; entries: MenuEntry[] }> = [
  {
    label: "&File",
    entries: [
      item("open-files", "&Open…", "CmdOrCtrl+O"),
      item("open-folder", "Open &Folder…", "CmdOrCtrl+Shift+O"),
      item("open-link", "Open &Link…"),
      "recent",
      { ...datasetItem("reopen", "Reope&n", "CmdOrCtrl+Shift+R"), browserKeys: "Alt+Shift+R" },
      item("open-sample", "Open &Sample Corpus"),
      item("open-playground", "Open &Playground"),
      "rule",
      item("choose-tokenizer", "Choose &Tokenizer…"),
      datasetItem("set-separator", "Se&parator Token…"),
      datasetItem("read-as", "Read &As…"),
      "rule",
      datasetItem("export", "&Export Dataset…", "CmdOrCtrl+E"),
      datasetItem("append", "Add &Documents…"),
      item("mix", "&Mix Sets…"),
      "rule",
      { ...item("close", "&Close", "CmdOrCtrl+W"), browserKeys: "Alt+W" },
      ...roles("quit"),
    ],
  },
  {
    label: "&Edit",
    entries: [
      ...roles("undo", "redo"),
      "rule",
      ...roles("cut", "copy"),
      datasetItem("copy-ids", "Copy as &Ids", "CmdOrCtrl+Shift+C"),
      datasetItem("copy-document", "Copy &Document"),
      ...roles("paste", "selectAll"),
      "rule",
      { ...datasetItem("copy-link", "Copy &Link", "CmdOrCtrl+L"), browserKeys: "Alt+L" },
      datasetItem("copy-command", "Copy as Co&mmand"),
      "rule",
      datasetItem("find", "&Find…", "CmdOrCtrl+F"),
      datasetItem("next-hit", "Find &Next", "F3"),
      datasetItem("previous-hit", "Find Pre&vious", "Shift+F3"),
    ],
  },
  {
    label: "&View",
    entries: [
      "views",
      "rule",
      { ...datasetItem("next-mode", "Tokens, Text or &Ids", "CmdOrCtrl+T"), browserKeys: "Alt+T" },
      datasetItem("toggle-whitespace", "Toggle &Whitespace", "CmdOrCtrl+Shift+8"),
      "rule",
      ...roles("zoomIn", "zoomOut", "resetZoom"),
      "rule",
      ...roles("togglefullscreen", "toggleDevTools"),
    ],
  },
  {
    label: "&Go",
    entries: [
      { ...item("back", "&Back", "Alt+Left"), macKeys: "Cmd+[" },
      { ...item("forward", "&Forward", "Alt+Right"), macKeys: "Cmd+]" },
      "rule",
      datasetItem("go-to-token", "&Token, Document or Percentage…", "CmdOrCtrl+G"),
      "rule",
      datasetItem("next-document", "&Next Document", "Alt+Down"),
      datasetItem("previous-document", "&Previous Document", "Alt+Up"),
      { ...datasetItem("random-document", "&Random Document", "CmdOrCtrl+R"), browserKeys: "Alt+R" },
    ],
  },
  {
    label: "&Help",
    entries: [
      item("basics", "&Getting Started", "F1"),
      item("shortcuts", "&Keyboard Shortcuts"),
      "rule",
      item("about", "&About Shardscope"),
    ],
  },
];

export function keysOf(
  { keys, macKeys, browserKeys }: MenuItem,
  on: { isMac: boolean; isServed: boolean },
): string | undefined {
  return (on.isServed && browserKeys) || (on.isMac && macKeys) || keys;
}

export function viewKeys(index: number): string | undefined {
  return index < 9 ? `CmdOrCtrl+${index + 1}` : undefined;
}

export function recentLabel({ paths: [first = "", ...others] }: RecentDataset): string {
  return visible(first).replace(/[\n\t]/g, tokenLabel) + (others.length > 0 ? ` and ${others.length} more` : "");
}
