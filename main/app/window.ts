import { join } from "node:path";
import { BrowserWindow, nativeTheme, type Rectangle, screen } from "electron";
import { changeSettings, readSettings, type WindowPlace } from "./settings.ts";

/** Moved and shrunk to lie on a display, since the one it was on may be gone. */
function onScreen(place: WindowPlace): Rectangle {
  const area = screen.getDisplayMatching(place).workArea;
  const [width, height] = [Math.min(place.width, area.width), Math.min(place.height, area.height)];
  const x = Math.max(area.x, Math.min(place.x, area.x + area.width - width));
  const y = Math.max(area.y, Math.min(place.y, area.y + area.height - height));
  return { x, y, width, height };
}

/** A window that can show our page and do nothing else, since the text in it comes from the open web. */
export function createWindow(root: string, settingsFile: string): BrowserWindow {
  const place = readSettings(settingsFile).window;
  const window = new BrowserWindow({
    title: "Shardscope",
    icon: join(root, "resources", "icon.png"),
    ...(place ? onScreen(place) : { width: 1280, height: 820 }),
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
  if (place?.maximized) window.maximize();
  window.on("close", () => {
    changeSettings(settingsFile, () => ({ window: { ...window.getNormalBounds(), maximized: window.isMaximized() } }));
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
