// What the tests of jobs share.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { ElectronApplication, Locator, Page } from "@playwright/test";
import { writeFile } from "./data.ts";
import { expect } from "./fixture.ts";
import { root } from "./launch.ts";
import { clipboardText } from "./sample.ts";

export const running = (page: Page, name: string): Locator => page.getByRole("region", { name: `Tokenizing ${name}` });
export const job = (page: Page, name: string): Locator => page.getByRole("region", { name: `Job ${name}` });

/** Runs the command, and gives its exit code. */
export function tokenize(...args: string[]): number | null {
  return spawnSync(process.execPath, [join(root, "out/cli/shardscope.cjs"), "tokenize", ...args]).status;
}

export async function copiedCommand(app: ElectronApplication, row: Locator): Promise<string> {
  await app.evaluate(({ clipboard }) => clipboard.clear());
  await row.getByRole("button", { name: "Copy as command" }).click();
  await expect.poll(() => clipboardText(app)).not.toBe("");
  return clipboardText(app);
}

/** Line 6,001 is bad. The padding puts it further in than a preview reads, and adds no tokens. */
export function writeFlawed(path: string): string {
  const lines = `${JSON.stringify({ text: "Hello world. ".repeat(40), padding: " ".repeat(2500) })}\n`.repeat(6000);
  return writeFile(path, `${lines}{"text": "cut off\n{"text": null}\n{"text": "Goodbye."}\n`);
}
