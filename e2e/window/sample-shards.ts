// The sample corpus as an open dataset, with its ids read from the files so that a test can count for itself.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ElectronApplication, Page } from "@playwright/test";
import { readShard } from "./data.ts";
import { expect, startButton, verdict } from "./fixture.ts";

export const spelled = (count: number): string => count.toLocaleString("en");

export async function openSampleShards(page: Page, scratch: string) {
  await page.getByRole("button", { name: "Try the sample corpus" }).click();
  await startButton(page).click();
  await expect(verdict(page)).toContainText("checks passed");
  const folder = join(scratch, "user-data", "sample-shards");
  const shardsOf = (split: string) =>
    readdirSync(folder)
      .filter((file) => file.includes(split))
      .sort()
      .map((file) => ({ file, ids: readShard(join(folder, file)) }));
  const [val, train] = [shardsOf("_val_"), shardsOf("_train_")];
  const idsOf = (shards: typeof val) => shards.flatMap(({ ids }) => ids);
  return { folder, shards: [...val, ...train], ids: idsOf([...val, ...train]), val: idsOf(val), train: idsOf(train) };
}

/** Exports the table on screen. The system's dialog, which a test cannot drive, answers with `path`. */
export async function exportTo(app: ElectronApplication, page: Page, path: string): Promise<void> {
  await app.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async () => ({ canceled: false, filePath });
  }, path);
  await page.getByRole("button", { name: "Save table" }).click();
  await page.getByRole("menuitem", { name: path.endsWith(".csv") ? "CSV" : "JSON" }).click();
}

export async function written(path: string): Promise<string> {
  await expect(() => readFileSync(path)).toPass();
  return readFileSync(path, "utf8");
}
