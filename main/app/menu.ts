import { Menu, type MenuItemConstructorOptions } from "electron";
import type { HostEvent, RecentDataset, ViewName } from "../contract/host.ts";
import {
  CLEAR_RECENT,
  keysOf,
  MENUS,
  type MenuEntry,
  RECENT_LABEL,
  recentLabel,
  viewKeys,
} from "../presentation/menu.ts";

export interface MenuContents {
  /** Empty while no dataset is on screen. */
  views: ViewName[];
  recent: RecentDataset[];
}

const MAC = process.platform === "darwin";

export function buildMenu({ views, recent }: MenuContents, announce: (event: HostEvent) => void): Menu {
  const item = (id: string, label: string, event: HostEvent, accelerator?: string): MenuItemConstructorOptions => ({
    id,
    label,
    ...(accelerator && { accelerator }),
    click: () => announce(event),
  });

  function itemsOf(entry: MenuEntry): MenuItemConstructorOptions[] {
    if (entry === "rule") return [{ type: "separator" }];
    if (entry === "views") {
      return views.map(({ id, title }, index) =>
        item(`view-${id}`, title, { type: "view", view: id }, viewKeys(index)),
      );
    }
    if (entry === "recent") {
      // A lone ampersand would mark a mnemonic.
      const datasets = recent.map((dataset, index) =>
        item(`recent-${index}`, recentLabel(dataset).replaceAll("&", "&&"), { type: "open-recent", dataset }),
      );
      const submenu = [...datasets, ...itemsOf("rule"), ...itemsOf(CLEAR_RECENT)];
      return [{ label: RECENT_LABEL, enabled: recent.length > 0, submenu }];
    }
    if ("role" in entry) return MAC && entry.role === "quit" ? [] : [entry];
    const { command, label, needsDataset } = entry;
    const enabled = !needsDataset || views.length > 0;
    return [
      { ...item(command, label, { type: "menu", command }, keysOf(entry, { isMac: MAC, isServed: false })), enabled },
    ];
  }

  const menus: MenuItemConstructorOptions[] = MENUS.map(({ label, entries }) => ({
    label,
    submenu: entries.flatMap(itemsOf),
  }));
  if (!MAC) return Menu.buildFromTemplate(menus);
  // macOS has the app's own menu first, and Window just before Help.
  return Menu.buildFromTemplate([
    { role: "appMenu" },
    ...menus.slice(0, -1),
    { role: "windowMenu" },
    ...menus.slice(-1),
  ]);
}
