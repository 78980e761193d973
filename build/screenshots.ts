// Takes the pictures of the README and the guide from the real app, as it works on the benchmark corpus.
import { mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Locator } from "@playwright/test";
import { writeSpikedRun } from "../e2e/cli/spiked-run.ts";
import { drop, launch, resize, root } from "../e2e/window/launch.ts";
import { publishedFile, splitCorpus, tokenizePart } from "./screenshots/data.ts";

const [WIDTH, HEIGHT] = [1280, 790];

const folder = join(root, "docs", "images");
// The forms show this path, so it has no random part. A folder that is already there is refused, not emptied.
const scratch = join(tmpdir(), "shardscope-guide");
mkdirSync(scratch);
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
mkdirSync(folder, { recursive: true });

const corpus = await splitCorpus(join(scratch, "debian"));
const weights = await publishedFile("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors");
const secondTokenizer = await publishedFile("FacebookAI/xlm-roberta-base", "tokenizer.json");
const { app, page } = await launch(scratch);

const button = (name: string | RegExp): Locator => page.getByRole("button", { name, exact: true }).first();
const openTab = (name: string): Promise<void> => page.getByRole("tab", { name }).click();

async function take(name: string, pointAt?: Locator): Promise<void> {
  await page.evaluate(() => document.querySelector<HTMLElement>(":focus")?.blur());
  await page.mouse.move(0, 0);
  await pointAt?.hover();
  // Charts and tooltips settle with no event to wait for.
  await page.waitForTimeout(800);
  await page.screenshot({ path: join(folder, name) });
  console.log(join("docs", "images", name));
}

async function enter(field: Locator, text: string): Promise<void> {
  await field.fill(text);
  await page.keyboard.press("Enter");
}

async function waitForScan(): Promise<void> {
  await page
    .getByRole("region", { name: "Verdict" })
    .getByText(/checks? passed/)
    .waitFor();
  await page.getByText("Partial:").waitFor({ state: "hidden" });
}

async function takeTokenizing(): Promise<void> {
  await drop(page, corpus.folder);
  await page.getByLabel("Shard size").fill("10M");
  await page.getByLabel("Name", { exact: true }).fill("debian");
  await page.getByText("debian_train_000000.bin").waitFor();
  await button("manuals.jsonl").click();
  await page.getByRole("article").getByText("Kernel").first().waitFor();
  await take("tokenize.png");
  await button("Tokenize").click();
  await waitForScan();
  await button("Dismiss").click();
  await take("overview.png");
}

async function takeReading(): Promise<void> {
  const find = page.getByRole("textbox", { name: "Find" });
  async function closeSearch(): Promise<void> {
    await page
      .getByRole("region", { name: "Search results" })
      .getByRole("button", { name: /^Close/ })
      .click();
    await find.clear();
  }
  await enter(find, "The physical memory is volatile");
  await page.getByRole("option").first().click();
  await closeSearch();
  const word = page.getByRole("application").getByText("synchron", { exact: true });
  await word.click();
  await take("browse.png", word);
  await enter(find, "page cache");
  await page.getByRole("option").nth(3).click();
  await take("search.png");
  await closeSearch();
}

async function takeTokens(): Promise<void> {
  await openTab("Tokens");
  await page.getByRole("figure", { name: "Most frequent" }).waitFor();
  await take("tokens.png");
  await page.locator(".chart-card", { hasText: "Document lengths" }).evaluate((card) => card.scrollIntoView());
  await take("drift.png");
  await page.getByRole("radio", { name: "Vocabulary" }).click();
  await page.getByLabel("Filter the vocabulary").fill("kernel");
  await take("vocabulary.png");
  await page.getByRole("radio", { name: "Compare" }).click();
  await page.getByRole("table", { name: "Tokens that differ most" }).waitFor();
  await take("compare.png");
}

async function takeCleaning(): Promise<void> {
  const expression = page.getByRole("textbox", { name: "Regular expression" });
  await openTab("Documents");
  await button(/^Near-duplicate/).click();
  await enter(expression, "Debian");
  await page
    .getByRole("cell", { name: /^Like anything that can be useful/ })
    .first()
    .click();
  await page.locator(".document-text mark").first().waitFor();
  await take("documents.png");
  await enter(expression, "");
  await button("Clean…").click();
  for (const name of ["Leak", "Loop"]) await page.getByRole("checkbox", { name }).check();
  await page
    .getByRole("dialog")
    .getByText(/\d documents, /)
    .nth(2)
    .waitFor();
  await take("clean.png");
  await page.keyboard.press("Escape");
}

async function takeMemory(): Promise<void> {
  await openTab("Memory");
  await button("Evict").click();
  await openTab("Browse");
  for (const share of ["10%", "35%", "50%", "80%"]) await enter(page.getByLabel("Go to token"), share);
  await openTab("Memory");
  // The view polls, and its charts need a few samples.
  await page.waitForTimeout(3000);
  await take("memory.png");
}

async function takePlayground(): Promise<void> {
  await openTab("Playground");
  const paragraphs = corpus.texts("polish").flatMap((text) => text.split("\n\n"));
  const text = paragraphs.find((it) => /^[\p{L} ,.]{350,450}$/u.test(it) && it.includes("ż")) ?? "";
  await page.getByLabel("Text to tokenize").fill(text);
  await app.evaluate(({ dialog }, path) => {
    dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] });
  }, secondTokenizer);
  await button("Second tokenizer").click();
  await page.getByTestId("encoded-ids").nth(1).waitFor();
  await take("playground.png");
}

/** The corpus is too small for modded-nanogpt, which gives a true error to show. */
async function takeChecks(): Promise<void> {
  await openTab("Checks");
  await page.getByRole("combobox", { name: "Trainer" }).selectOption("modded-nanogpt");
  await button("Run again").click();
  await page.getByRole("article", { name: "unfit-for-trainer" }).first().waitFor();
  await page.getByText(/\d+ passed, 1 failed/).waitFor();
  await take("checks.png");
}

async function takeMixing(): Promise<void> {
  const shares = [
    ["manuals", "60"],
    ["code", "25"],
    ["polish", "15"],
  ] as const;
  await button("Close dataset").click();
  await button("Mix sets").click();
  await drop(page, ...shares.map(([part]) => tokenizePart(corpus, part)));
  for (const [part, weight] of shares) await page.getByLabel(`Weight of ${part}`).fill(weight);
  await page.getByLabel("Budget").fill("30M");
  await page.getByText("30,000,000 train tokens").waitFor();
  await resize({ app, page }, WIDTH - 80, 640);
  await take("mix.png");
  await resize({ app, page }, WIDTH, HEIGHT);
  await button("Mix").click();
  await button("Open").click();
  await waitForScan();
  await take("mixed.png");
}

async function takeTraining(): Promise<void> {
  const { set, log } = writeSpikedRun(scratch, corpus.texts("english").slice(0, 3000));
  await button("Close dataset").click();
  await drop(page, set);
  await waitForScan();
  await drop(page, log);
  await page.getByRole("list", { name: "Spikes" }).getByRole("button").first().click();
  await page.locator("tbody").getByRole("button").first().click();
  await button("Select the odd documents").click();
  await page.getByRole("checkbox", { checked: true }).waitFor();
  await take("training.png");
}

async function takeValues(): Promise<void> {
  await button("Close dataset").click();
  await drop(page, dirname(weights));
  await page.getByLabel("Tensor", { exact: true }).selectOption("encoder.layer.0.attention.self.query.weight");
  await page.getByRole("figure", { name: "Histogram of the finite values" }).waitFor();
  await take("values.png");
}

try {
  await resize({ app, page }, WIDTH, HEIGHT);
  await page.emulateMedia({ colorScheme: "light" });
  await takeTokenizing();
  await takeReading();
  await takeTokens();
  await takeCleaning();
  await takeMemory();
  await takePlayground();
  await takeChecks();
  await takeMixing();
  await takeTraining();
  await takeValues();
} finally {
  await app.close();
}
