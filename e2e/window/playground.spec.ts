import { join } from "node:path";
import type { Page } from "@playwright/test";
import { writeFile, writeWordTokenizer } from "./data.ts";
import { answerDialog, expect, openTab, test } from "./fixture.ts";
import { openSampleShards } from "./sample-shards.ts";

const pane = (page: Page, name: string) => page.getByRole("region", { name: `${name} tokenizer` });
const type = (page: Page, text: string) => page.getByLabel("Text to tokenize").fill(text);

test("with no dataset open, text is shown under two tokenizers side by side", async ({ app, page, scratch }) => {
  await page.getByRole("button", { name: "Playground" }).click();
  await type(page, "Hello world.");
  await expect(pane(page, "First").getByTestId("encoded-ids")).toHaveText("15496 995 13");
  await expect(pane(page, "First").getByRole("listitem", { name: "Bytes per token" })).toContainText("4.00");

  await answerDialog(app, "openFile", writeWordTokenizer(join(scratch, "words.json"), ["Hello", "world", "."]));
  await page.getByRole("button", { name: "Second tokenizer" }).click();
  await expect(pane(page, "Second").getByTestId("encoded-ids")).toHaveText("2 3 4");

  await type(page, "<|endoftext|>");
  await expect(pane(page, "First").getByTestId("encoded-ids")).toHaveText("27 91 437 1659 5239 91 29");
  await page.getByLabel("Parse special tokens").check();
  await expect(page.getByTestId("encoded-ids")).toHaveText(["50256", "0"]);

  await answerDialog(app, "openFile", writeFile(join(scratch, "broken.json"), "{}"));
  await pane(page, "Second").getByRole("button", { name: "Second tokenizer: words" }).click();
  await page.getByRole("menuitem", { name: "Choose" }).click();
  await expect(pane(page, "Second").getByRole("alert")).toContainText("broken.json");
  await page.getByRole("button", { name: "Close the playground" }).click();
  await expect(page.getByRole("heading", { name: "Drop files" })).toBeVisible();
});

test("split characters are drawn whole, long text is counted whole, and the text is kept", async ({
  page,
  scratch,
}) => {
  await openSampleShards(page, scratch);
  await openTab(page, "Playground");
  const text = "zażółć 東京 مرحبا 🙂 <b>";
  await type(page, text);
  await expect(page.getByTestId("encoded-text")).toHaveText(text);
  await page.getByTestId("encoded-text").getByText("東").hover();
  await expect(page.getByTestId("encoded-ids").locator("[data-marked]")).toHaveText(["10545", "251", "109"]);
  await openTab(page, "Overview");
  await openTab(page, "Playground");
  await expect(page.getByLabel("Text to tokenize")).toHaveValue(text);

  await type(page, " world".repeat(4000));
  await expect(page.getByRole("listitem", { name: "Tokens", exact: true })).toContainText("4,000");
  await expect(page.getByText("The first 3,000 tokens are drawn")).toBeVisible();
  await type(page, " world".repeat(50_000));
  await expect(page.getByRole("alert")).toContainText("256 KiB");
});
