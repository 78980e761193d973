import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { app, Menu } from "electron";
import type { HostEvent } from "../contract/host.ts";
import { channels } from "./channels.ts";
import { createHost } from "./host.ts";
import { openDoor } from "./ipc.ts";
import { launchPaths } from "./launch-paths.ts";
import { buildMenu } from "./menu.ts";
import { PAGE_URL, registerPageScheme, servePage } from "./page.ts";
import { spawnEngine } from "./spawn-engine.ts";
import { Supervisor } from "./supervisor.ts";
import { createWindow } from "./window.ts";

/** This file runs as out/main/index.js. */
const root = join(fileURLToPath(import.meta.url), "..", "..", "..");
const waitingPaths = launchPaths(process.argv, process.defaultApp === true, process.cwd());
let openPath = (path: string): void => void waitingPaths.push(path);

async function start(): Promise<void> {
  servePage(join(root, "out", "renderer"));
  const window = createWindow(root);
  const { webContents } = window;
  const send = (channel: string, message: unknown): void => {
    if (!webContents.isDestroyed()) webContents.send(channel, message);
  };
  const announce = (event: HostEvent): void => send(channels.event, event);

  const supervisor = new Supervisor((listener) => spawnEngine(root, listener), {
    reply: (reply) => send(channels.reply, reply),
    died: (failure) => announce({ type: "engine-restarted", failure }),
  });
  supervisor.start();
  openDoor(webContents, createHost(window, root, waitingPaths), (request) => supervisor.send(request));
  Menu.setApplicationMenu(buildMenu((command) => announce({ type: "menu", command })));
  app.on("will-quit", () => supervisor.stop());

  await window.loadURL(PAGE_URL);
  openPath = (path) => announce({ type: "open", paths: [path] });
  // A reloaded page knows nothing of the old one's calls and datasets, and numbers its own from the start.
  webContents.on("did-navigate", () => supervisor.stop());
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
