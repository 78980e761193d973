// Comparing two datasets whose tokenizers differ or are unknown.
import { execSync } from "node:child_process";
import { join } from "node:path";
import type { ElectronApplication, Page } from "@playwright/test";
import { shellWord } from "../../main/presentation/command.ts";
import { GPT2_FILE, greetings, writeCharacterSet, writeShard } from "./data.ts";
import { tally } from "./find.ts";
import { answerDialog, clickMenu, expect, expectAccessible, openTab, shardRow, test } from "./fixture.ts";
import { drop, root } from "./launch.ts";
import { button, clipboardText } from "./sample.ts";

async function compareWith(app: ElectronApplication, page: Page, folder: string): Promise<void> {
  await openTab(page, "Tokens");
  await page.getByRole("radio", { name: "Compare" }).click();
  await answerDialog(app, "openDirectory", folder);
  await button(page, "Open a folder…").click();
}

test("two sets of characters are matched by text, and a token that only B has leads to B", async ({
  app,
  page,
  scratch,
}) => {
  await drop(page, writeCharacterSet(join(scratch, "plays"), "to be or not to be ".repeat(40)));
  await compareWith(app, page, writeCharacterSet(join(scratch, "zoo"), "a zebra to be ".repeat(40)));
  await expect(page.getByText("The tokenizers differ, though both are named meta.pkl")).toBeVisible();
  await expect(shardRow(page, "1 / 2")).toContainText("1 / 2b10.5%14.3%");
  await expectAccessible(app, page);
  await shardRow(page, "only in B").getByRole("button", { name: "z", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("zoo");
  await expect(tally(page)).toHaveText("1 of 40 hits");
  await button(page, "Back").click();
  await expect(button(page, "Side B: zoo: All shards")).toBeVisible();
  await page.reload();
  await expect(shardRow(page, "1 / 2")).toBeVisible();
});

test("each side is read with its own tokenizer, also by the copied command", async ({ app, page, scratch }) => {
  await drop(page, GPT2_FILE);
  await expect(page.getByText("will be the tokenizer")).toBeVisible();
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(5)));
  await compareWith(app, page, writeCharacterSet(join(scratch, "zoo"), "a zebra.".repeat(40)));
  await expect(page.getByText(/The tokenizers differ \(.+ and meta\.pkl\)/)).toBeVisible();
  await expect(shardRow(page, "13 / 1")).toContainText("33.0%12.5%");
  await clickMenu(app, "copy-command");
  await expect.poll(() => clipboardText(app)).toContain("shardscope compare");
  const program = [process.execPath, join(root, "out", "cli", "shardscope.cjs")].map(shellWord).join(" ");
  const csv = execSync(`${(await clipboardText(app)).replace("shardscope", program)} --no-cache`, { stdio: "pipe" });
  expect(String(csv)).toContain('13,".",165,40,');
});

test("a side with no tokenizer is named, and can be given the other's", async ({ app, page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(5)));
  writeShard(join(scratch, "other", "b.bin"), [83, 71, 68, 64, 83]);
  await compareWith(app, page, join(scratch, "other"));
  await expect(page.getByText("Side B's tokenizer is unknown")).toBeVisible();
  await expect(button(page, "#83")).toBeVisible();
  await button(page, "Read B with gpt2").click();
  await expect(button(page, "t")).toBeVisible();
  await expect(page.getByText("tokenizer is unknown")).toBeHidden();
});
