import { dirname, join } from "node:path";
import { app, type BrowserWindow, clipboard, dialog, type OpenDialogOptions } from "electron";
import { sampleOptions } from "../contract/defaults.ts";
import type { Choice, Host, RecentDataset } from "../contract/host.ts";
import { withLatest } from "../contract/recent.ts";
import { type JobQueue, queueMethods } from "../engine/job-queue.ts";
import { proposeOutput } from "../engine/output-folder.ts";
import type { MenuContents } from "./menu.ts";
import { saveAs } from "./save.ts";
import { changeSettings, readSettings } from "./settings.ts";

const DIALOGS: Record<Choice, OpenDialogOptions> = {
  files: { title: "Open shards, a corpus or a tokenizer", properties: ["openFile", "multiSelections"] },
  folder: { title: "Open a folder of shards or of text", properties: ["openDirectory", "multiSelections"] },
  tokenizer: { title: "Choose a tokenizer", properties: ["openFile"] },
  output: { title: "Choose the output folder", properties: ["openDirectory", "createDirectory"] },
};

interface HostContext {
  root: string;
  settingsFile: string;
  /** Emptied when the page takes it. */
  launchPaths: string[];
  queue: JobQueue;
  updateMenu(change: Partial<MenuContents>): void;
}

export function createHost(
  window: BrowserWindow,
  { root, settingsFile, launchPaths, queue, updateMenu }: HostContext,
): Host {
  function changeRecent(change: (recent: RecentDataset[]) => RecentDataset[]): RecentDataset[] {
    const { recent } = changeSettings(settingsFile, (settings) => ({ recent: change(settings.recent) }));
    updateMenu({ recent });
    return recent;
  }
  let lastChosen: string | undefined;
  async function choose(what: Choice): Promise<string[]> {
    // From Electron 43, a dialog that is given no folder opens in Downloads every time.
    const near = lastChosen ?? readSettings(settingsFile).recent[0]?.paths[0];
    const defaultPath = near === undefined ? app.getPath("home") : dirname(near);
    const { filePaths } = await dialog.showOpenDialog(window, { ...DIALOGS[what], defaultPath });
    lastChosen = filePaths[0] ?? lastChosen;
    return filePaths;
  }
  return {
    ...queueMethods(queue),
    choose: ({ what }) => choose(what),
    takeLaunchPaths: () => launchPaths.splice(0),
    sample: () => ({
      ...sampleOptions(
        join(root, "resources", "sample", "sample.jsonl"),
        join(app.getPath("userData"), "sample-shards"),
      ),
      // The folder is the app's own, and holds nothing but an earlier run of the sample.
      overwrite: true,
    }),
    proposeOutput: ({ paths }) => proposeOutput(paths, app.getPath("home")),
    save: ({ name, text }) => saveAs(window, name, text),
    copy: async ({ text }) => {
      await clipboard.writeText(text);
      return null;
    },
    recent: () => readSettings(settingsFile).recent,
    remember: (dataset) => changeRecent((recent) => withLatest(recent, dataset)),
    clearRecent: () => changeRecent(() => []),
    offerViews: ({ views }) => {
      updateMenu({ views });
      return null;
    },
  };
}
