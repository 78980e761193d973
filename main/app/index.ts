import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { app, Menu } from "electron";
import type { HostEvent } from "../contract/host.ts";
import { Supervisor } from "../engine/supervisor.ts";
import { channels } from "./channels.ts";
import { createHost } from "./host.ts";
import { openDoor } from "./ipc.ts";
import { launchPaths } from "./launch-paths.ts";
import { buildMenu, type MenuContents } from "./menu.ts";
import { PAGE_URL, registerPageScheme, servePage } from "./page.ts";
import { readSettings } from "./settings.ts";
import { spawnEngine } from "./spawn-engine.ts";
import { watchJobs } from "./watch-jobs.ts";
import { createWindow } from "./window.ts";

/** This file runs as out/main/index.js. */
const root = join(fileURLToPath(import.meta.url), "..", "..", "..");
const waitingPaths = launchPaths(process.argv, process.defaultApp === true, process.cwd());
let openPath = (path: string): void => void waitingPaths.push(path);

async function start(): Promise<void> {
  servePage(join(root, "out", "renderer"));
  const settingsFile = join(app.getPath("userData"), "settings.json");
  const window = createWindow(root, settingsFile);
  const { webContents } = window;
  const send = (channel: string, message: unknown): void => {
    if (!webContents.isDestroyed()) webContents.send(channel, message);
  };
  const announce = (event: HostEvent): void => send(channels.event, event);

  let menu: MenuContents = { views: [], recent: [] };
  const updateMenu = (change: Partial<MenuContents>): void => {
    menu = { ...menu, ...change };
    Menu.setApplicationMenu(buildMenu(menu, announce));
  };
  updateMenu({ recent: readSettings(settingsFile).recent });

  const activity = watchJobs(window, (id) => supervisor.send({ type: "cancel", id }));
  const supervisor: Supervisor = new Supervisor((listener) => spawnEngine(root, listener), {
    reply: (reply) => {
      send(channels.reply, reply);
      activity.note(reply);
    },
    died: (failure) => announce({ type: "engine-restarted", failure }),
  });
  supervisor.start();
  openDoor(
    webContents,
    createHost(window, { root, settingsFile, launchPaths: waitingPaths, updateMenu }),
    (request) => {
      activity.note(request);
      supervisor.send(request);
    },
  );
  app.on("will-quit", () => supervisor.stop());

  await window.loadURL(PAGE_URL);
  openPath = (path) => announce({ type: "open", paths: [path] });
  // A reloaded page knows nothing of the old one's calls and datasets, and numbers its own from the start.
  webContents.on("did-navigate", () => {
    supervisor.stop();
    activity.clear();
  });
  webContents.on("render-process-gone", (_event, { reason }) => {
    if (reason !== "clean-exit") webContents.reload();
  });
}

registerPageScheme();
// macOS hands over files in this event and not as arguments.
app.on("open-file", (event, path) => {
  event.preventDefault();
  openPath(path);
});
app.on("window-all-closed", () => app.quit());
void app.whenReady().then(start);
