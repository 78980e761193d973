// The page's side of the menu, and of the host's other events.
import type { HostEvent, MenuCommand, ViewName } from "../../main/contract/host.ts";
import { ask, onHostEvent } from "../client.ts";
import { nextMode, toggleWhitespace } from "./appearance.ts";
import { copyDocument, copySelection } from "./clipboard.ts";
import { loseDataset, useDataset } from "./dataset.ts";
import { showDialog } from "./dialog.ts";
import { nextDocument, previousDocument, randomDocument } from "./documents.ts";
import { useDraft } from "./draft.ts";
import { beginExport } from "./export.ts";
import { stepHistory } from "./history.ts";
import { beginAppend } from "./inputs.ts";
import { followJobs } from "./job-actions.ts";
import { isQueueBusy, mirrorQueue } from "./jobs.ts";
import { useMixForm } from "./mix-form.ts";
import { beginMix } from "./mix-sources.ts";
import { requestFocus, showView } from "./navigation.ts";
import { notify, valueOrNotify } from "./notice.ts";
import { choose, closeCurrent, openPaths, openRecent, openSample, reopenCurrent } from "./open-paths.ts";
import { openPlayground } from "./playground.ts";
import { clearRecent, keepRecent } from "./recent.ts";
import { stepHit } from "./search.ts";
import { copyPlace } from "./sharing.ts";

const COMMANDS: Record<MenuCommand, () => unknown> = {
  "open-files": () => choose("files"),
  "open-folder": () => choose("folder"),
  "open-link": () => showDialog("open-link"),
  reopen: reopenCurrent,
  "open-sample": openSample,
  "open-playground": openPlayground,
  "clear-recent": clearRecent,
  "choose-tokenizer": () => choose("tokenizer"),
  "set-separator": () => requestFocus("separator"),
  "read-as": () => requestFocus("read-as"),
  export: beginExport,
  append: beginAppend,
  mix: beginMix,
  close: closeCurrent,
  "copy-ids": () => copySelection("ids"),
  "copy-document": copyDocument,
  "copy-link": () => copyPlace("link"),
  "copy-command": () => copyPlace("command"),
  find: () => requestFocus("query"),
  "next-hit": () => stepHit(1),
  "previous-hit": () => stepHit(-1),
  "next-mode": nextMode,
  "toggle-whitespace": toggleWhitespace,
  back: () => stepHistory("back"),
  forward: () => stepHistory("forward"),
  "go-to-token": () => requestFocus("position"),
  "next-document": nextDocument,
  "previous-document": previousDocument,
  "random-document": randomDocument,
  basics: () => showDialog("basics"),
  shortcuts: () => showDialog("shortcuts"),
  about: () => showDialog("about"),
};

function handle(event: HostEvent): void {
  if (event.type === "menu") COMMANDS[event.command]();
  else if (event.type === "view") showView(event.view);
  else if (event.type === "open") void openPaths(event.paths);
  else if (event.type === "open-recent") void openRecent(event.dataset);
  else if (event.type === "queue") mirrorQueue(event.change);
  // A dataset shows the failure itself, and so does a form or a job whose call it ended.
  else if (!loseDataset(event.failure) && !useDraft.getState().draft && !isQueueBusy()) notify(event.failure);
}

function keepMenu(views: ViewName[]): void {
  let offered: boolean | undefined;
  const offer = (): void => {
    const isVisible =
      useDataset.getState().dataset !== null && !useDraft.getState().draft && !useMixForm.getState().form;
    if (isVisible !== offered) void ask("offerViews", { views: isVisible ? views : [] });
    offered = isVisible;
  };
  useDataset.subscribe(offer);
  useDraft.subscribe(offer);
  useMixForm.subscribe(offer);
  offer();
}

export function listenToHost(views: ViewName[]): void {
  onHostEvent(handle);
  keepRecent();
  followJobs();
  keepMenu(views.map(({ id, title }) => ({ id, title })));
  void ask("takeLaunchPaths", null).then((outcome) => {
    // A page that was opened on a link stays with it.
    const { dataset, opening } = useDataset.getState();
    return dataset || opening ? undefined : openPaths(valueOrNotify(outcome) ?? []);
  });
}
