import { type BrowserWindow, dialog } from "electron";
import type { Job } from "../contract/jobs.ts";
import type { JobQueue } from "../engine/job-queue.ts";
import { JOB_WORDING } from "../presentation/job-wording.ts";

/** Asks before the window closes while a job runs or waits. */
export function confirmClose(window: BrowserWindow, queue: JobQueue): void {
  let closing: "no" | "asking" | "agreed" = "no";

  async function ask({ method }: Job): Promise<void> {
    closing = "asking";
    const { verb } = JOB_WORDING[method];
    const { response } = await dialog.showMessageBox(window, {
      type: "question",
      message: `Stop ${verb.toLowerCase()} and close?`,
      detail: "To resume the job later, open its output folder. Jobs that are waiting will not run.",
      buttons: [`Keep ${verb}`, "Stop and Close"],
      defaultId: 0,
      cancelId: 0,
    });
    closing = response === 1 ? "agreed" : "no";
    if (closing === "no") return;
    // The job is cancelled and not killed, so that it cleans up its folder.
    await queue.cancelAll();
    if (!window.isDestroyed()) window.close();
  }

  window.on("close", (event) => {
    const job = queue.running;
    // Closing a second time gets past a job that is slow to stop.
    if (!job || closing === "agreed") return;
    event.preventDefault();
    if (closing === "no") void ask(job);
  });
}
