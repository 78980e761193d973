import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, type ElectronApplication, expect, type Locator, type Page } from "@playwright/test";
import type Axe from "axe-core";
import type { MenuCommand } from "../../main/contract/host.ts";
import { launch, resize } from "./launch.ts";

export { expect };

export const test = base.extend<{ scratch: string; env: Record<string, string>; app: ElectronApplication }>({
  env: {},
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  scratch: async ({}, use) => {
    const scratch = realpathSync(mkdtempSync(join(tmpdir(), "shardscope-")));
    await use(scratch);
    rmSync(scratch, { recursive: true, force: true });
  },
  app: async ({ scratch, env }, use) => {
    const { app } = await launch(scratch, [], env);
    await use(app);
    await app.close();
  },
  page: async ({ app }, use) => {
    const page = await app.firstWindow();
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await use(page);
    expect(errors).toEqual([]);
  },
});

export async function clickMenu(app: ElectronApplication, command: MenuCommand | `recent-${number}`): Promise<void> {
  await app.evaluate(({ Menu }, id) => Menu.getApplicationMenu()?.getMenuItemById(id)?.click(), command);
}

/** The system's own dialog is the one part that a test cannot drive. It answers only if it offers `property`. */
export async function answerDialog(app: ElectronApplication, property: string, path: string): Promise<void> {
  await app.evaluate(
    ({ dialog }, { property, path }) => {
      dialog.showOpenDialog = async (_window: unknown, options?: { properties?: string[] }) => {
        const offered = options?.properties?.includes(property) ?? false;
        return { canceled: !offered, filePaths: offered ? [path] : [] };
      };
    },
    { property, path },
  );
}

export async function killEngine(app: ElectronApplication): Promise<void> {
  await app.evaluate(({ app }) => {
    const engine = app.getAppMetrics().find(({ name }) => name === "Shardscope engine");
    if (!engine) throw new Error("The engine is not among the app's processes");
    process.kill(engine.pid, "SIGKILL");
  });
}

export const openTab = (page: Page, name: string): Promise<void> => page.getByRole("tab", { name }).click();
export const figure = (page: Page, name: string): Locator => page.getByRole("listitem", { name, exact: true });
export const verdict = (page: Page): Locator => page.getByRole("region", { name: "Verdict" });
export const stream = (page: Page): Locator => page.getByRole("application", { name: "Decoded text" });
export const token = (page: Page, at: number): Locator => stream(page).locator(`[data-at="${at}"]`).first();
export const startButton = (page: Page): Locator => page.getByRole("button", { name: "Tokenize", exact: true });

export function shardRow(page: Page, file: string): Locator {
  return page.getByRole("table").getByRole("row").filter({ hasText: file });
}

/** Opens the Export form on a compressed archive, which any set can be written as. */
export async function beginArchive(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Export dataset" }).click();
  await page.getByRole("dialog").getByLabel("Format").selectOption("compressed");
}

export async function goToToken(page: Page, at: number): Promise<void> {
  await page.getByLabel("Go to token").fill(String(at));
  await page.keyboard.press("Enter");
  await expect(token(page, at)).toHaveAttribute("data-marked");
}

/** What axe holds to be serious, and overflow. */
export async function faults(page: Page): Promise<string[]> {
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  return page.evaluate(async () => {
    const { violations } = await (window as unknown as { axe: typeof Axe }).axe.run();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const { scrollWidth, scrollHeight } = document.body;
    return [
      ...serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
      ...(scrollWidth > innerWidth || scrollHeight > innerHeight ? ["overflows the window"] : []),
    ];
  });
}

/** In the smallest window that is designed for, light and dark. */
export async function expectAccessible(app: ElectronApplication, page: Page): Promise<void> {
  await resize({ app, page }, 1024, 700);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect(await faults(page)).toEqual([]);
  }
}
