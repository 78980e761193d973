// The Tokenize form's inputs, paths and options.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { GPT2, readShard, writeFile, writeJsonl } from "./data.ts";
import { answerDialog, expect, expectAccessible, figure, startButton, test, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";
import { button } from "./sample.ts";

const inputs = (page: Page) => page.getByRole("table", { name: "Inputs" }).locator("tbody tr");
const command = (page: Page) => page.getByRole("region", { name: "The same from a terminal" });

test("inputs are added, listed, previewed one by one and removed", async ({ app, page, scratch }) => {
  const output = page.getByLabel("Output folder");
  await drop(page, writeJsonl(join(scratch, "in", "news.jsonl"), [{ text: "First news." }, { text: "More news." }]));
  await page.getByLabel("Shard size").fill("1.5M");
  await drop(page, writeFile(join(scratch, "in", "book.txt"), "A book."));
  await expect(inputs(page)).toContainText([/news\.jsonl.*JSONL.*2/, /book\.txt.*Plain text/]);
  await expect(output).toHaveValue(join(scratch, "in-shards"));
  await output.fill(join(scratch, "mine"));

  writeFile(join(scratch, "poems", "old", "ode.txt"), "An ode.");
  writeFile(join(scratch, "poems", "validation.txt"), "Held out.");
  await answerDialog(app, "openDirectory", join(scratch, "poems"));
  await button(page, "Add folder…").click();
  await button(page, join("old", "ode.txt")).click();
  await expect(page.getByText("named like a validation or test split")).toBeVisible();
  await expect(page.getByRole("article")).toContainText(["An ode."]);
  await expect(page.getByRole("article")).toHaveCount(1);
  await expect(figure(page, "Documents")).toContainText("5");
  await expectAccessible(app, page);
  await button(page, "news.jsonl").click();
  await expect(page.getByRole("article")).toContainText(["First news.", "More news."]);

  await button(page, "Remove validation.txt").click();
  await button(page, "Remove news.jsonl").click();
  await expect(page.getByRole("article")).toContainText(["A book.", "An ode."]);
  await expect(command(page)).toContainText(`ode.txt --out ${join(scratch, "mine")} --shard-tokens 1500000`);
  await startButton(page).click();
  await expect(page.getByText("2 records read = 2 written")).toBeVisible();
});

test("a corpus that is dropped on the sample's form gets its own", async ({ page, scratch }) => {
  await button(page, "Try the sample corpus").click();
  await expect(page.getByRole("article").first()).toContainText("The lighthouse");
  await drop(page, writeFile(join(scratch, "book.txt"), "A book."));
  await expect(page.getByLabel("Output folder")).toHaveValue(join(scratch, "book-shards"));
  await expect(page.getByRole("article")).toHaveCount(1);
});

test("Browse as tokens is offered only for a file that can be browsed", async ({ page, scratch }) => {
  const browse = button(page, "Browse as tokens");
  writeFile(join(scratch, "plain", "a.txt"), "Plain words.");
  await drop(page, join(scratch, "plain"));
  await browse.click();
  await expect(page.getByRole("application", { name: "Text as tokens" })).toContainText("Plain words.");
  await button(page, "Back to the form").click();

  const packed = writeFile(join(scratch, "packed.txt.gz"), gzipSync("Packed words."));
  await drop(page, packed, writeFile(join(scratch, "wide.txt"), Buffer.from("\ufeffWide words.", "utf16le")));
  for (const [name, text, offers] of [
    ["packed.txt.gz", "Packed words.", 0],
    ["a.txt", "Plain words.", 1],
    ["wide.txt", "Wide words.", 0],
  ] as const) {
    await button(page, name).click();
    await expect(page.getByRole("article")).toHaveText([new RegExp(text)]);
    await expect(browse).toHaveCount(offers);
  }
});

test("document marks and quotes change the preview and the shards", async ({ page, scratch }) => {
  const document = page.getByRole("article").locator(".token-text");
  await drop(page, writeFile(join(scratch, "a.tsv"), 'text\tid\n"Hello world."\t1\n'));
  await page.getByText("More settings").click();
  await page.getByLabel("Quotes in tables").selectOption("none");
  await expect(document).toContainText('"Hello world."');
  await page.getByLabel("Quotes in tables").selectOption("standard");
  await page.getByLabel("BOS and EOS").selectOption("eos");
  await expect(document).toHaveText("Hello world.<|endoftext|>");
  await expect(page.getByLabel("BOS and EOS")).toHaveAccessibleDescription("Each document: text <|endoftext|>");
  await expect(command(page)).toContainText(/(?=.*--eos)(?=.*--quoting standard)(?!.*--bos)/);
  await page.getByLabel("Validation split").selectOption("None");
  await startButton(page).click();
  await expect(verdict(page)).toBeVisible();
  const ids = readShard(join(scratch, "a-shards", "data_train_000000.bin"));
  expect(ids).toEqual([GPT2.hello, GPT2.world, GPT2.stop, GPT2.separator]);
});

test.describe("with a home folder of its own", () => {
  test.use({ env: ({ scratch }, use) => use({ HOME: scratch, USERPROFILE: scratch }) });

  test("an output folder that starts with ~ is in the home folder", async ({ page, scratch }) => {
    await drop(page, writeFile(join(scratch, "book.txt"), "A book."));
    await page.getByLabel("Output folder").fill("~/shards");
    await startButton(page).click();
    await expect(page.getByText(`Written to ${join(scratch, "shards")}`)).toBeVisible();
    expect(existsSync(join(scratch, "shards", "shardscope.json"))).toBe(true);

    await drop(page, join(scratch, "book.txt"));
    await page.getByLabel("Output folder").fill("~/shards");
    await expect(page.getByText("It already holds shards")).toBeVisible();
  });
});
