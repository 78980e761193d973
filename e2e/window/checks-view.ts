// The parts of the Checks view that several tests drive.
import type { ElectronApplication, Locator, Page } from "@playwright/test";

export const headline = (page: Page): Locator => page.getByRole("tabpanel").getByRole("heading", { level: 2 }).first();
export const finding = (page: Page, code: string): Locator => page.getByRole("article", { name: code }).first();
export const check = (page: Page, code: string): Locator => page.getByRole("listitem", { name: code, exact: true });
export const runAgain = (page: Page): Promise<void> => page.getByRole("button", { name: "Run again" }).click();

export async function saveReport(app: ElectronApplication, page: Page, path: string): Promise<void> {
  await app.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, path);
  await page.getByRole("button", { name: "Save report" }).click();
}
