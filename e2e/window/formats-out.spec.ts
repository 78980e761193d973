import { readdirSync } from "node:fs";
import { join } from "node:path";
import { greetings, writeShard } from "./data.ts";
import { expect, faults, figure, startButton, test, verdict } from "./fixture.ts";
import { drop, root } from "./launch.ts";
import { job, tokenize } from "./queue.ts";

test("a corpus is tokenized to one trainer's format and exported to another's", async ({ page, scratch }) => {
  await drop(page, join(root, "resources", "sample", "sample.jsonl"));
  await page.getByLabel("Output folder").fill(join(scratch, "first"));
  await page.getByLabel("Shard format").selectOption("megatron");
  await expect(page.getByText("data_train_000000_text_document.bin and up")).toBeVisible();
  await expect(page.getByText("--format megatron")).toBeVisible();
  await startButton(page).click();
  await expect(verdict(page)).toContainText("No problems found");
  await expect(page.getByRole("navigation")).toContainText("data_train_000000_text_document.bin");

  await page.getByRole("button", { name: "Export dataset" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("Format")).toHaveValue("llmc");
  await dialog.getByLabel("Format").selectOption("datatrove");
  await expect(dialog.getByLabel("Output folder")).toHaveValue(join(scratch, "first-datatrove"));
  await dialog.getByLabel("Store ids as").selectOption("uint32");
  await dialog.getByLabel("Shard size").fill("1M");
  await expect(dialog).toContainText("--format datatrove --out-dtype uint32 --shard-tokens 1000000");
  expect(await faults(page)).toEqual([]);
  await dialog.getByRole("button", { name: "Export", exact: true }).click();
  await expect(page.getByText("nanotron trains on every .ds file of a folder")).toBeVisible();
  expect(readdirSync(join(scratch, "first-datatrove"))).toContain("00000_data_train.ds.metadata");

  await page.getByRole("button", { name: "Open", exact: true }).click();
  await expect(page.getByRole("navigation")).toContainText("00000_data_train.ds");
  await expect(verdict(page)).toContainText("No problems found");
  await expect(figure(page, "Documents")).toContainText("66");
  await expect(job(page, "first")).toBeHidden();
});

test("the Replace step of an export shows the shard size that it will use", async ({ page, scratch }) => {
  const dialog = page.getByRole("dialog");
  await drop(page, writeShard(join(scratch, "set", "a_train_000000.bin"), greetings(30)));
  for (const size of ["1k", "2k"]) {
    await page.getByRole("button", { name: "Export dataset" }).click();
    await expect(dialog.getByLabel("Format")).toHaveValue("megatron");
    await dialog.getByLabel("Format").selectOption("npy");
    await dialog.getByLabel("Shard size").fill(size);
    await dialog.getByRole("button", { name: "Export", exact: true }).click();
    if (size === "1k") await expect(page.getByText("Exported 3 files")).toBeVisible();
  }
  await expect(dialog.getByRole("button", { name: "Replace" })).toBeVisible();
  await expect(dialog.getByLabel("Shard size")).toHaveValue("2000");
  await dialog.getByRole("button", { name: "Replace" }).click();
  await expect(page.getByText("Exported 2 files")).toBeVisible();

  await drop(page, writeShard(join(scratch, "other", "b_train_000000.bin"), greetings(30)));
  await expect(page.getByText("Exported 2 files")).toBeHidden();
});

test("an export under another tokenizer is refused in its form, and the menu leads back", async ({ page, scratch }) => {
  const dialog = page.getByRole("dialog");
  async function exportSet(): Promise<void> {
    await page.getByRole("button", { name: "Export dataset" }).click();
    await dialog.getByRole("button", { name: "Export", exact: true }).click();
  }
  expect(tokenize(join(root, "resources", "sample", "sample.jsonl"), "--out", join(scratch, "set"))).toBe(0);
  await drop(page, join(scratch, "set"));
  await expect(verdict(page)).toContainText("No problems found");
  await drop(page, join(root, "e2e", "fixtures", "polish_bpe_32k.json"));
  const menu = page.getByRole("button", { name: /^Tokenizer: polish/ });
  await menu.waitFor();
  await exportSet();
  await expect(dialog.getByRole("alert")).toContainText("Go back to the data's own tokenizer with the Tokenizer menu");
  await page.keyboard.press("Escape");
  await menu.click();
  await page.getByRole("menuitem", { name: "Detect from the data" }).click();
  await expect(menu).toBeHidden();
  await exportSet();
  await expect(page.getByText(/^Exported \d+ files/)).toBeVisible();
});
