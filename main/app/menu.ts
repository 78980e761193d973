import { Menu, type MenuItemConstructorOptions } from "electron";
import type { HostEvent, MenuCommand, RecentDataset, ViewName } from "../contract/host.ts";
import { tokenLabel, visible } from "../contract/wording.ts";

export interface MenuContents {
  /** Empty while no dataset is on show. */
  views: ViewName[];
  recent: RecentDataset[];
}

const MAC = process.platform === "darwin";
const RULE: MenuItemConstructorOptions = { type: "separator" };

/** A lone ampersand would mark a mnemonic. */
function recentLabel({ paths: [first = "", ...others] }: RecentDataset): string {
  const path = visible(first).replace(/[\n\t]/g, tokenLabel);
  return path.replaceAll("&", "&&") + (others.length > 0 ? ` and ${others.length} more` : "");
}

export function buildMenu({ views, recent }: MenuContents, announce: (event: HostEvent) => void): Menu {
  const item = (id: MenuCommand, label: string, accelerator?: string): MenuItemConstructorOptions => ({
    id,
    label,
    ...(accelerator && { accelerator }),
    click: () => announce({ type: "menu", command: id }),
  });
  const datasetItem: typeof item = (...parts) => ({ ...item(...parts), enabled: views.length > 0 });
  const recentItems = recent.map((dataset, index) => ({
    id: `recent-${index}`,
    label: recentLabel(dataset),
    click: () => announce({ type: "open-recent", dataset }),
  }));
  const viewItems = views.map(({ id, title }, index) => ({
    id: `view-${id}`,
    label: title,
    ...(index < 9 && { accelerator: `CmdOrCtrl+${index + 1}` }),
    click: () => announce({ type: "view", view: id }),
  }));
  return Menu.buildFromTemplate([
    ...(MAC ? [{ role: "appMenu" } as const] : []),
    {
      label: "&File",
      submenu: [
        item("open-files", "&Open…", "CmdOrCtrl+O"),
        item("open-folder", "Open &Folder…", "CmdOrCtrl+Shift+O"),
        {
          label: "Open &Recent",
          enabled: recent.length > 0,
          submenu: [...recentItems, RULE, item("clear-recent", "&Clear Recent")],
        },
        item("open-sample", "Open &Sample Corpus"),
        item("open-playground", "Open &Playground"),
        RULE,
        item("choose-tokenizer", "Choose &Tokenizer…"),
        datasetItem("set-separator", "Se&parator Token…"),
        datasetItem("read-as", "Read &As…"),
        RULE,
        datasetItem("export", "&Export…", "CmdOrCtrl+E"),
        RULE,
        item("close", "&Close", "CmdOrCtrl+W"),
        ...(MAC ? [] : [{ role: "quit" } as const]),
      ],
    },
    {
      label: "&Edit",
      submenu: [
        { role: "undo" },
        { role: "redo" },
        RULE,
        { role: "cut" },
        { role: "copy" },
        datasetItem("copy-ids", "Copy as &Ids", "CmdOrCtrl+Shift+C"),
        datasetItem("copy-command", "Copy as Co&mmand"),
        { role: "paste" },
        { role: "selectAll" },
        RULE,
        datasetItem("find", "&Find…", "CmdOrCtrl+F"),
        datasetItem("next-hit", "Find &Next", "F3"),
        datasetItem("previous-hit", "Find Pre&vious", "Shift+F3"),
      ],
    },
    {
      label: "&View",
      submenu: [
        ...viewItems,
        RULE,
        datasetItem("next-mode", "Tokens, Text or &Ids", "CmdOrCtrl+T"),
        datasetItem("toggle-whitespace", "Toggle &Whitespace", "CmdOrCtrl+Shift+8"),
        RULE,
        { role: "zoomIn" },
        { role: "zoomOut" },
        { role: "resetZoom" },
        RULE,
        { role: "togglefullscreen" },
        { role: "toggleDevTools" },
      ],
    },
    {
      label: "&Go",
      submenu: [
        datasetItem("back", "&Back", MAC ? "Cmd+[" : "Alt+Left"),
        datasetItem("forward", "&Forward", MAC ? "Cmd+]" : "Alt+Right"),
        RULE,
        datasetItem("go-to-token", "&Token, Document or Percentage…", "CmdOrCtrl+G"),
        RULE,
        datasetItem("next-document", "&Next Document", "Alt+Down"),
        datasetItem("previous-document", "&Previous Document", "Alt+Up"),
        datasetItem("random-document", "&Random Document", "CmdOrCtrl+R"),
      ],
    },
  ]);
}
