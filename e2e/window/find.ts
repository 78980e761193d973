import { expect, type Locator, type Page } from "@playwright/test";

export const findField = (page: Page): Locator => page.getByRole("textbox", { name: "Find" });
export const results = (page: Page): Locator => page.getByRole("region", { name: "Search results" });
export const tally = (page: Page): Locator => results(page).getByRole("status");

export async function find(page: Page, text: string): Promise<void> {
  await page.keyboard.press("ControlOrMeta+f");
  await expect(findField(page)).toBeFocused();
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}
