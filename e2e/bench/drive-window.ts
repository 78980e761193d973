// usage: drive-window.ts SHARDS FOLDER
// Drops SHARDS on a fresh window and writes FOLDER/sample.json. A process of its own, since it needs a display.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { drop, launch } from "../window/launch.ts";
import { anonymousBytes, SAMPLE_INTERVAL_MS } from "./measure.ts";
import type { DropSample } from "./window-samples.ts";

/** Runs in the page, so that no round trip to the driver is timed. */
async function watchDrop(): Promise<Omit<DropSample, "peakAnonymousBytes">> {
  const [IDLE_FRAMES, FRAMES_EACH_WAY, PIXELS_A_FRAME] = [180, 600, 44];
  const frame = (): Promise<number> => new Promise(requestAnimationFrame);
  const appears = (query: string): Promise<Element> =>
    new Promise((resolve) => {
      const look = (): void => {
        const element = document.querySelector(query);
        if (!element) return;
        observer.disconnect();
        resolve(element);
      };
      const observer = new MutationObserver(look);
      observer.observe(document.body, { childList: true, subtree: true });
      look();
    });

  const dropped = await new Promise<number>((resolve) =>
    addEventListener("drop", (event) => resolve(event.timeStamp), true),
  );
  async function painted(query: string): Promise<number> {
    await appears(query);
    // A task queued from a frame's callback runs once that frame has been painted.
    await frame();
    await new Promise((resume) => setTimeout(resume));
    return performance.now() - dropped;
  }
  const firstTextMs = await painted('[data-kind="text"]');
  (await appears('[role="tab"][id$="browse"]')).dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
  const browseTextMs = await painted('.stream [data-kind="text"]');

  const stream = await appears(".stream");
  async function scrollWhile(goOn: (frames: number) => boolean): Promise<number[]> {
    const gaps: number[] = [];
    for (let last = await frame(); goOn(gaps.length); ) {
      // Turning back keeps the view on real text.
      const way = Math.floor(gaps.length / FRAMES_EACH_WAY) % 2 === 0 ? 1 : -1;
      stream.dispatchEvent(new WheelEvent("wheel", { deltaY: way * PIXELS_A_FRAME, bubbles: true }));
      const now = await frame();
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  }
  const unchecked = () => document.querySelector('.sidebar [aria-label="Not checked"]') !== null;
  const failed = () => document.querySelector('[role="alert"]');
  let scrolled = false;
  new MutationObserver(() => {
    scrolled = true;
  }).observe(await appears(".stream .rows"), { childList: true });
  const scanningFramesMs = await scrollWhile(() => unchecked() && !failed());
  const idleFramesMs = await scrollWhile((frames) => frames < IDLE_FRAMES);
  if (failed()) throw new Error(failed()?.textContent ?? "");
  if (!scrolled) throw new Error("The text did not scroll.");
  return { firstTextMs, browseTextMs, scanningFramesMs, idleFramesMs };
}

const [shards = "", folder = ""] = process.argv.slice(2);
const { app, page } = await launch(folder);
let sampler: NodeJS.Timeout | undefined;
try {
  // Start-up is left to settle first: counted in both times, it would hide a difference between them.
  await page.waitForTimeout(1500);
  const engine = await app.evaluate(
    ({ app }) => app.getAppMetrics().find(({ name }) => name === "Shardscope engine")?.pid,
  );
  let peak = 0;
  sampler = setInterval(() => {
    peak = Math.max(peak, anonymousBytes(engine));
  }, SAMPLE_INTERVAL_MS);
  const [timings] = await Promise.all([page.evaluate(watchDrop), drop(page, shards)]);
  const sample: DropSample = { ...timings, peakAnonymousBytes: peak || undefined };
  writeFileSync(join(folder, "sample.json"), JSON.stringify(sample));
} finally {
  clearInterval(sampler);
  await app.close();
}
