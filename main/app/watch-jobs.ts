import { type BrowserWindow, dialog } from "electron";
import { Activity } from "./activity.ts";

const NO_BAR = -1;

/** Shows progress on the taskbar, and asks before the window closes on a tokenize job. */
export function watchJobs(window: BrowserWindow, cancel: (id: number) => void): Activity {
  let closing: "no" | "asking" | "agreed" = "no";
  const activity = new Activity((share) => {
    if (window.isDestroyed()) return;
    window.setProgressBar(share ?? NO_BAR);
    if (closing === "agreed" && activity.tokenizing === undefined) window.close();
  });

  async function ask(): Promise<void> {
    closing = "asking";
    const { response } = await dialog.showMessageBox(window, {
      type: "question",
      message: "Stop tokenizing and close?",
      detail: "To resume the job later, open its output folder. Jobs that are waiting will not run.",
      buttons: ["Keep Tokenizing", "Stop and Close"],
      defaultId: 0,
      cancelId: 0,
    });
    closing = response === 1 ? "agreed" : "no";
    if (closing === "no" || window.isDestroyed()) return;
    // The job is cancelled and not killed, so that it tidies its folder. Its end closes the window.
    if (activity.tokenizing === undefined) window.close();
    else cancel(activity.tokenizing);
  }

  window.on("close", (event) => {
    // Closing again gets past a job that is slow to stop.
    if (activity.tokenizing === undefined || closing === "agreed") return;
    event.preventDefault();
    if (closing === "no") void ask();
  });
  return activity;
}
