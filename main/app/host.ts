import { join } from "node:path";
import { app, type BrowserWindow, clipboard, dialog, type OpenDialogOptions } from "electron";
import { tokenizeDefaults } from "../contract/defaults.ts";
import type { Choice, HostMethod, HostParams, HostResult, RecentDataset } from "../contract/host.ts";
import type { MenuContents } from "./menu.ts";
import { proposeOutput } from "./output-folder.ts";
import { saveAs } from "./save.ts";
import { changeSettings, readSettings, withLatest } from "./settings.ts";

export type Host = { [M in HostMethod]: (params: HostParams<M>) => HostResult<M> | Promise<HostResult<M>> };

const DIALOGS: Record<Choice, OpenDialogOptions> = {
  files: { title: "Open shards, a corpus or a tokenizer", properties: ["openFile", "multiSelections"] },
  folder: { title: "Open a folder of shards or of text", properties: ["openDirectory", "multiSelections"] },
  tokenizer: { title: "Choose a tokenizer", properties: ["openFile"] },
  output: { title: "Choose the output folder", properties: ["openDirectory", "createDirectory"] },
};

interface Surroundings {
  root: string;
  settingsFile: string;
  /** Emptied when the page takes it. */
  launchPaths: string[];
  updateMenu(change: Partial<MenuContents>): void;
}

export function createHost(window: BrowserWindow, { root, settingsFile, launchPaths, updateMenu }: Surroundings): Host {
  function changeRecent(change: (recent: RecentDataset[]) => RecentDataset[]): RecentDataset[] {
    const { recent } = changeSettings(settingsFile, (settings) => ({ recent: change(settings.recent) }));
    updateMenu({ recent });
    return recent;
  }
  return {
    choose: async ({ what }) => (await dialog.showOpenDialog(window, DIALOGS[what])).filePaths,
    takeLaunchPaths: () => launchPaths.splice(0),
    sample: () => ({
      ...tokenizeDefaults,
      inputs: [join(root, "resources", "sample", "sample.jsonl")],
      out: join(app.getPath("userData"), "sample-shards"),
      name: "sample",
      shardTokens: 2500,
      valEvery: 10,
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
