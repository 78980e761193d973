// The built-in corpus as real text for tests, and ways to look at what the window made of it.
import type { ElectronApplication, Locator, Page } from "@playwright/test";
import { sampleTexts } from "../cli/oracle.ts";
import { clickMenu, expect, openTab, startButton, token, verdict } from "./fixture.ts";

export const SAMPLE_TEXTS: readonly string[] = sampleTexts();

export async function browseSample(app: ElectronApplication, page: Page): Promise<void> {
  await clickMenu(app, "open-sample");
  await startButton(page).click();
  await expect(verdict(page)).toContainText("No problems found");
  await openTab(page, "Browse");
  await expect(token(page, 0)).toBeVisible();
}

export const clipboardText = (app: ElectronApplication): Promise<string> =>
  app.evaluate(({ clipboard }) => clipboard.readText());
export const inspector = (page: Page): Locator => page.getByRole("status", { name: "Selected token" });
export const button = (page: Page, name: string): Locator => page.getByRole("button", { name, exact: true });

export async function goTo(page: Page, destination: string): Promise<void> {
  await page.getByLabel("Go to token").fill(destination);
  await page.keyboard.press("Enter");
}
