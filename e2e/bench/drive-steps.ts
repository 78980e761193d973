// usage: drive-steps.ts SHARDS LOG STEP FOLDER
// Opens a step in a fresh window, walks back from it, and writes FOLDER/steps.json.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { drop, launch } from "../window/launch.ts";
import type { StepSample } from "./window-samples.ts";

/** Runs in the page. Each time is from a key to the first frame that shows its step's rows. */
async function watchSteps(first: number): Promise<StepSample> {
  const [STEPS, PAUSE_MS] = [15, 400];
  let step = first;
  async function press(target: Element, key: string): Promise<number> {
    const started = performance.now();
    const query = `table[aria-label="Rows of step ${step.toLocaleString("en")}"] tbody tr`;
    await new Promise<void>((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(query)) return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document.body, { childList: true, subtree: true, attributes: true });
      target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    });
    // A task queued from a frame's callback runs once that frame has been painted.
    await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
    step -= 1;
    return performance.now() - started;
  }
  const sample: StepSample = {
    firstMs: await press(document.activeElement ?? document.body, "Enter"),
    pausedMs: [],
    hurriedMs: [],
  };
  for (let count = 0; count < STEPS; count++) {
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    sample.pausedMs.push(await press(document.body, "ArrowLeft"));
  }
  for (let count = 0; count < STEPS; count++) sample.hurriedMs.push(await press(document.body, "ArrowLeft"));
  return sample;
}

const [shards = "", log = "", step = "", folder = ""] = process.argv.slice(2);
const { app, page } = await launch(folder);
try {
  await drop(page, shards);
  await page.getByRole("heading", { level: 1 }).waitFor();
  // The scan that follows a drop would take both cores.
  await page.locator('.sidebar [aria-label="Not checked"]').waitFor({ state: "hidden", timeout: 300_000 });
  await drop(page, log);
  await page.getByRole("textbox", { name: "Step", exact: true }).fill(step);
  await page.waitForTimeout(1500);
  writeFileSync(join(folder, "steps.json"), JSON.stringify(await page.evaluate(watchSteps, Number(step))));
} finally {
  await app.close();
}
