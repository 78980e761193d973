import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { app, Menu } from "electron";
import type { HostEvent } from "../contract/host.ts";
import type { Reply } from "../contract/index.ts";
import { JobQueue } from "../engine/job-queue.ts";
import { PageCalls } from "../engine/page-calls.ts";
import { SharedEngine } from "../engine/shared-engine.ts";
import { channels } from "./channels.ts";
import { confirmClose } from "./confirm-close.ts";
import { createHost } from "./host.ts";
import { listenToPage } from "./ipc.ts";
import { launchPaths } from "./launch-paths.ts";
import { buildMenu, type MenuContents } from "./menu.ts";
import { PAGE_URL, registerPageScheme, servePage } from "./page.ts";
import { readSettings } from "./settings.ts";
import { spawnEngine } from "./spawn-engine.ts";
import { Taskbar } from "./taskbar.ts";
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

  const engine = new SharedEngine(
    (listener) => spawnEngine(root, listener),
    (failure) => {
      calls.forgetHandles();
      announce({ type: "engine-restarted", failure });
    },
  );
  engine.start();
  app.on("will-quit", () => engine.stop());

  const queue = new JobQueue(engine);
  queue.subscribe((change) => announce({ type: "queue", change }));
  webContents.on("dom-ready", () => announce({ type: "queue", change: { type: "jobs", jobs: queue.jobs } }));
  confirmClose(window, queue);

  const taskbar = new Taskbar(window, queue);
  const sendReply = (reply: Reply): void => {
    send(channels.reply, reply);
    taskbar.observe(reply);
  };
  let calls = new PageCalls(engine, sendReply);
  const host = createHost(window, { root, settingsFile, launchPaths: waitingPaths, queue, updateMenu });
  listenToPage(webContents, host, (request) => {
    taskbar.observe(request);
    calls.receive(request);
  });

  await window.loadURL(PAGE_URL);
  openPath = (path) => announce({ type: "open", paths: [path] });
  // A reloaded page knows nothing of the old one's calls and datasets. Only the jobs go on.
  webContents.on("did-navigate", () => {
    calls.close();
    calls = new PageCalls(engine, sendReply);
    taskbar.forgetCalls();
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
