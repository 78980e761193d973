import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { GPT2, readShard, writeEndlessCorpus, writeFile, writeJsonl, writeWordTokenizer } from "./data.ts";
import {
  answerDialog,
  clickMenu,
  expect,
  figure,
  openTab,
  shardRow,
  startButton,
  stream,
  test,
  verdict,
} from "./fixture.ts";
import { drop, root } from "./launch.ts";

/** Up to 30 different documents of three tokens, from "Hello world." on. Copies would be findings. */
const hellos = (count: number) =>
  ["Hello", "The", "A", "One", "This", "My"]
    .flatMap((word) => [...".!?;:"].map((mark) => ({ text: `${word} world${mark}` })))
    .slice(0, count);
/** The first, the eleventh and the twenty-first. */
const VAL = [GPT2.hello, 32, 1212].flatMap((word) => [GPT2.separator, word, GPT2.world, GPT2.stop]);

test("a dropped corpus becomes shards, which open in every view", async ({ app, page, scratch }) => {
  await drop(page, writeJsonl(join(scratch, "my news.jsonl"), [...hellos(30), { text: "" }]));
  const tokens = page.getByRole("article").first().locator('[data-kind="text"]');
  await expect(tokens).toHaveText(["Hello", " world", "."]);
  const out = join(scratch, "my news-shards");
  await expect(page.getByLabel("Output folder")).toHaveValue(out);
  await page.getByLabel("Shard size").fill("40");
  await page.getByLabel("Validation split").selectOption("Every nth document");
  await page.getByLabel("One document in").fill("10");
  await page.getByRole("button", { name: "Copy as command" }).click();
  await expect
    .poll(() => app.evaluate(({ clipboard }) => clipboard.readText()))
    .toBe(`shardscope tokenize '${join(scratch, "my news.jsonl")}' --out '${out}' --shard-tokens 40 --val-every 10`);
  await startButton(page).click();

  await expect(verdict(page)).toContainText("No problems found");
  await expect(page.getByText("31 records read = 30 written + 1 skipped (1 null or empty)")).toBeVisible();
  await expect(figure(page, "Tokens")).toContainText("120");
  await expect(figure(page, "Documents")).toContainText("30");
  await expect(shardRow(page, "data_train_000002.bin").getByRole("cell")).toContainText([
    "data",
    "OK",
    "train",
    "28",
    "7",
  ]);
  expect(readShard(join(out, "data_val_000000.bin"))).toEqual(VAL);

  await openTab(page, "Browse");
  await expect(stream(page)).toContainText("Hello world.");
  await openTab(page, "Tokens");
  await expect(page.getByRole("figure", { name: "Most frequent" }).locator(".recharts-bar-rectangle")).toHaveCount(13);
  await page.getByRole("radio", { name: "Vocabulary" }).click();
  await expect(shardRow(page, "·world").getByRole("cell")).toContainText(["995", "30", "25.0%"]);
  await openTab(page, "Checks");
  await expect(page.getByRole("listitem", { name: "id-out-of-range" })).toContainText("passed");
});

test("the sample corpus gives a few sound shards, as often as it is tried", async ({ app, page, scratch }) => {
  for (let round = 0; round < 2; round++) {
    await page.getByRole("button", { name: "Try the sample corpus" }).click();
    await expect(page.getByRole("article").first()).toContainText("The lighthouse");
    await startButton(page).click();
    await expect(verdict(page)).toContainText("No problems found");
    await expect(shardRow(page, "sample_train_000002.bin")).toContainText("OK");
    await clickMenu(app, "close");
  }
  expect(readdirSync(join(scratch, "user-data", "sample-shards"))).toContain("shardscope.json");
});

test("File > Open takes files and folders, and a dropped tokenizer becomes the form's", async ({
  app,
  page,
  scratch,
}) => {
  const file = writeFile(join(scratch, "corpus", "a.txt"), "Dzień dobry<|endoftext|>Do widzenia");
  writeFile(join(scratch, "corpus", "deeper", "b.txt"), "Dobranoc");
  await answerDialog(app, "openFile", file);
  await clickMenu(app, "open-files");
  await expect(page.getByRole("article")).toHaveCount(2);
  await answerDialog(app, "openDirectory", join(scratch, "corpus"));
  await clickMenu(app, "open-folder");
  await expect(page.getByRole("article")).toHaveCount(3);

  await drop(page, join(root, "e2e", "fixtures", "polish_bpe_32k.json"));
  await expect(page.getByRole("button", { name: /^Tokenizer: polish/ })).toBeVisible();
  await startButton(page).click();
  await expect(page.getByRole("region", { name: "How it is read" })).toContainText("polish");
  await openTab(page, "Browse");
  await expect(stream(page)).toContainText("Dzień dobry");
});

test("a long job shows its progress and can be cancelled", async ({ page, scratch }) => {
  writeEndlessCorpus(join(scratch, "big"));
  await drop(page, writeWordTokenizer(join(scratch, "words.json"), ["one", "two"]));
  await expect(page.getByText("words.json will be the tokenizer")).toBeVisible();
  await drop(page, join(scratch, "big"));
  await startButton(page).click();

  const bar = page.getByRole("region", { name: "Tokenizing big" });
  await expect(bar).toContainText(/B of 8\.05 GB.+ documents.+ tokens.+B\/s.+ left/);
  await bar.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("The job was cancelled")).toBeVisible();
  await expect(page.getByLabel("Shard size")).toBeEnabled();
  expect(existsSync(join(scratch, "big-shards", "shardscope.json"))).toBe(false);
});

test("existing output is replaced only after asking", async ({ page, scratch }) => {
  const corpus = writeJsonl(join(scratch, "news.jsonl"), hellos(3));
  const shard = join(scratch, "news-shards", "data_train_000000.bin");
  await drop(page, corpus);
  await startButton(page).click();
  await expect(verdict(page)).toContainText("No problems found");
  const before = readFileSync(shard);

  await drop(page, writeJsonl(corpus, hellos(5)));
  await expect(page.getByText("It already holds shards")).toBeVisible();
  await startButton(page).click();
  await page.getByRole("dialog").getByRole("button", { name: "Keep them" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  expect(readFileSync(shard)).toEqual(before);

  await startButton(page).click();
  await page.getByRole("dialog").getByRole("button", { name: "Replace" }).click();
  // The form has a figure of tokens too, so the verdict is what shows that the job has ended.
  await expect(verdict(page)).toContainText("No problems found");
  await expect(figure(page, "Tokens")).toContainText("20");
  expect(readShard(shard)).toHaveLength(20);
});

test("a missing text field lists the fields found, and one click picks another", async ({ page, scratch }) => {
  await drop(page, writeJsonl(join(scratch, "news.jsonl"), [{ url: "a", body: "Hello world." }]));
  await expect(page.getByRole("alert")).toContainText("missing-field");
  await expect(page.getByRole("alert")).toContainText("body");
  await expect(startButton(page)).toBeDisabled();
  await page.getByRole("button", { name: "body" }).click();
  await expect(page.getByRole("article")).toContainText("Hello world.");
  await expect(startButton(page)).toBeEnabled();
});

test("a broken JSON line deep in a file stops the job and is named", async ({ page, scratch }) => {
  const lines = `${JSON.stringify({ text: "Hello world. ".repeat(40) })}\n`.repeat(60_000);
  await drop(page, writeFile(join(scratch, "news.jsonl"), `${lines}{"text": "cut off\n${lines}`));
  await startButton(page).click();
  await expect(page.getByRole("alert")).toContainText(/news\.jsonl.*60,?001/);
  expect(existsSync(join(scratch, "news-shards", "shardscope.json"))).toBe(false);
});

test("a shard size that is no number does not start a job", async ({ page, scratch }) => {
  await drop(page, writeJsonl(join(scratch, "news.jsonl"), hellos(3)));
  await page.getByLabel("Shard size").fill("lots");
  await startButton(page).click();
  await expect(page.getByLabel("Shard size")).toBeFocused();
  await expect(page.getByLabel("Shard size")).toHaveAccessibleDescription("Enter a whole number, 1 or more.");
});
