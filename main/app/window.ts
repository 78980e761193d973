import { join } from "node:path";
import { BrowserWindow, nativeTheme } from "electron";

/** A window that can show our page and do nothing else, since the text in it comes from the open web. */
export function createWindow(root: string): BrowserWindow {
  const window = new BrowserWindow({
    title: "Shardscope",
    icon: join(root, "resources", "icon.png"),
    width: 1280,
    height: 820,
    minWidth: 860,
    minHeight: 560,
    backgroundColor: nativeTheme.shouldUseDarkColors ? "#15171c" : "#ffffff",
    webPreferences: {
      preload: join(root, "out", "preload", "index.cjs"),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  });
  const { webContents } = window;
  webContents.on("will-navigate", (event) => event.preventDefault());
  webContents.setWindowOpenHandler(() => ({ action: "deny" }));
  webContents.session.setPermissionRequestHandler((_contents, _permission, grant) => grant(false));
  webContents.session.setPermissionCheckHandler(() => false);
  // Otherwise Chromium fetches a dictionary from the network at start-up.
  webContents.session.setSpellCheckerLanguages([]);
  return window;
}
