import { readdirSync } from "node:fs";
import { join } from "node:path";
import { greetings, writeFile, writeShard, writeWordTokenizer } from "./data.ts";
import { clickMenu, expect, faults, figure, startButton, test } from "./fixture.ts";
import { drop, root } from "./launch.ts";

test("a dropped text file is browsed as tokens, with byte offsets and nothing written", async ({ page, scratch }) => {
  await drop(page, writeFile(join(scratch, "in", "book.txt"), `${"Żółw world\n".repeat(100_000)}The end`));
  await page.getByRole("button", { name: "Browse as tokens" }).click();
  const text = page.getByRole("application", { name: "Text as tokens" });
  const selected = page.getByRole("status", { name: "Selected token" });
  await text.locator('[data-at="7"]').click();
  await expect(selected).toHaveText("id 995byte offset 7bytes 6");
  await page.keyboard.press("ArrowRight");
  await expect(selected).toHaveText("id 198byte offset 13bytes 1");
  await page.keyboard.press("End");
  await expect(text.locator('[data-at="1400003"]')).toHaveText(" end");
  expect(await faults(page)).toEqual([]);

  await drop(page, writeFile(join(scratch, "words.txt"), "<UNK>\nThe e\nnd\nŻółw world\n"));
  await expect(text.locator('[data-at="1400005"]')).toHaveText("nd");
  expect(readdirSync(join(scratch, "in"))).toEqual(["book.txt"]);

  await page.getByRole("button", { name: "Back to the form" }).click();
  await expect(startButton(page)).toBeDisabled();
  await page.getByLabel("Separator token").fill("nd");
  await expect(startButton(page)).toBeEnabled();
});

test("the tokenizer menu takes a name, and says when there is no such tokenizer", async ({ page, scratch }) => {
  await drop(page, writeFile(join(scratch, "a.txt"), "abab"));
  await page.getByRole("button", { name: "Tokenizer: gpt2" }).click();
  await page.getByRole("menuitem", { name: "Enter a name…" }).click();
  const prompt = page.getByRole("dialog", { name: "Tokenizer by name" });
  await prompt.getByRole("textbox").fill(join(scratch, "missing.json"));
  await page.keyboard.press("Enter");
  await expect(prompt.getByRole("alert")).toContainText("no such tokenizer");
  expect(await faults(page)).toEqual([]);

  await prompt.getByRole("textbox").fill(writeFile(join(scratch, "own.json"), '["<s>", "aba", "b"]'));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("article").locator('[data-kind="text"]')).toHaveText(["aba", "b"]);
  await expect(startButton(page)).toBeEnabled();
});

test("a separator that was chosen for one tokenizer is not kept for another", async ({ app, page, scratch }) => {
  const cleared = page.getByText("The separator “13” was chosen for the earlier tokenizer");
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(3)));
  await expect(figure(page, "Tokens")).toContainText("300");
  await clickMenu(app, "set-separator");
  await page.getByLabel("Separator token").fill("13");
  await page.keyboard.press("Enter");
  await expect(figure(page, "Documents")).toContainText(/99|100/);
  await drop(page, join(root, "e2e", "fixtures", "polish_bpe_32k.json"));
  await expect(cleared).toBeVisible();
  await clickMenu(app, "set-separator");
  await expect(page.getByLabel("Separator token")).toHaveValue("");
  await page.keyboard.press("Escape");

  await drop(page, writeFile(join(scratch, "a.txt"), "one two"));
  await page.getByText("More settings").click();
  await expect(cleared).toBeHidden();
  await page.getByLabel("Separator token").fill("13");
  await drop(page, writeWordTokenizer(join(scratch, "words.json"), [..."abcdefghijklm", "one", "two"]));
  await expect(cleared).toBeVisible();
  await expect(page.getByLabel("Separator token")).toHaveValue("");
  await expect(page.getByRole("article")).toContainText("<|endoftext|>");
});
