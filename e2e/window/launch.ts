// Starts the built app on real Electron, with folders of its own. Shared by the tests and the screenshot script.
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { _electron, type ElectronApplication, type Page } from "@playwright/test";

export const root = join(fileURLToPath(import.meta.url), "..", "..", "..");

export interface Launched {
  app: ElectronApplication;
  page: Page;
}

export async function launch(
  scratch: string,
  args: string[] = [],
  ownEnv: Record<string, string> = {},
): Promise<Launched> {
  const { ELECTRON_RUN_AS_NODE: _, HF_HUB_CACHE: __, ...env } = process.env;
  const app = await _electron.launch({
    // The package answers with ELECTRON_OVERRIDE_DIST_PATH when that is set.
    executablePath: createRequire(join(root, "package.json"))("electron"),
    args: [
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      `--user-data-dir=${join(scratch, "user-data")}`,
      root,
      ...args,
    ],
    env: { ...env, XDG_CACHE_HOME: join(scratch, "cache"), HF_HOME: join(scratch, "huggingface"), ...ownEnv },
    chromiumSandbox: process.getuid?.() !== 0,
  });
  const page = await app.firstWindow();
  await page.getByRole("main").waitFor();
  return { app, page };
}

/** One run of the app, for tests of what outlasts a restart. */
export async function during(scratch: string, use: (launched: Launched) => Promise<void>): Promise<void> {
  const launched = await launch(scratch);
  try {
    await use(launched);
  } finally {
    await launched.app.close();
  }
}

/** A drop as the system delivers it, so the paths go through the preload as they would for a user. */
export async function drop(page: Page, ...files: string[]): Promise<void> {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  const send = (type: "dragEnter" | "dragOver" | "drop") =>
    session.send("Input.dispatchDragEvent", { type, x: 400, y: 300, data });
  await send("dragEnter");
  await send("dragOver");
  // The page covers itself when a drag enters. A drop while that changes what is under the pointer is lost.
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await send("dragOver");
  await send("drop");
  await session.detach();
}

export async function resize({ app, page }: Launched, width: number, height: number): Promise<void> {
  await app.evaluate(({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0]?.setContentSize(...size), [
    width,
    height,
  ] as [number, number]);
  await page.waitForFunction((width) => innerWidth === width, width);
}
