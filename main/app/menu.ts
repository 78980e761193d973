import { Menu, type MenuItemConstructorOptions } from "electron";
import type { MenuCommand } from "../contract/host.ts";

export function buildMenu(run: (command: MenuCommand) => void): Menu {
  const item = (id: MenuCommand, label: string, accelerator?: string): MenuItemConstructorOptions => ({
    id,
    label,
    ...(accelerator && { accelerator }),
    click: () => run(id),
  });
  const rule: MenuItemConstructorOptions = { type: "separator" };
  const mac = process.platform === "darwin";
  return Menu.buildFromTemplate([
    ...(mac ? [{ role: "appMenu" } as const] : []),
    {
      label: "&File",
      submenu: [
        item("open-files", "&Open…", "CmdOrCtrl+O"),
        item("open-folder", "Open &Folder…", "CmdOrCtrl+Shift+O"),
        item("open-sample", "Open &Sample Corpus"),
        rule,
        item("choose-tokenizer", "Choose &Tokenizer…"),
        rule,
        item("close", "&Close", "CmdOrCtrl+W"),
        ...(mac ? [] : [{ role: "quit" } as const]),
      ],
    },
    { role: "editMenu" },
    {
      label: "&View",
      submenu: [
        item("go-to-token", "&Go to Token…", "CmdOrCtrl+G"),
        rule,
        { role: "zoomIn" },
        { role: "zoomOut" },
        { role: "resetZoom" },
        rule,
        { role: "togglefullscreen" },
        { role: "toggleDevTools" },
      ],
    },
  ]);
}
