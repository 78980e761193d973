import { appendFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Page } from "@playwright/test";
import { greetings, writeEndlessCorpus, writeFile, writeJsonl, writeShard, writeWordTokenizer } from "./data.ts";
import { beginArchive, clickMenu, expect, faults, figure, killEngine, openTab, startButton, test } from "./fixture.ts";
import { drop } from "./launch.ts";
import { copiedCommand, job, running, tokenize, writeFlawed } from "./queue.ts";
import { button } from "./sample.ts";

const shardNames = (folder: string) => readdirSync(folder).filter((name) => name.endsWith(".bin"));
const shards = (folder: string) => shardNames(folder).map((name) => readFileSync(join(folder, name)).toString("hex"));

/** Its tokenizer lacks half of the words. */
async function startEndlessJob(page: Page, scratch: string): Promise<void> {
  await drop(page, writeWordTokenizer(join(scratch, "words.json"), ["one"]));
  await expect(page.getByText("words.json will be the tokenizer")).toBeVisible();
  await drop(page, writeEndlessCorpus(join(scratch, "big")));
  await expect(figure(page, "Unknown tokens")).toContainText("50.0%");
  await page.getByLabel("Shard size").fill("100k");
  await startButton(page).click();
  await expect(running(page, "big")).toContainText("B/s");
}

async function queue(page: Page, path: string, name: string): Promise<void> {
  await drop(page, path);
  await expect(page.getByRole("heading", { name: `Tokenize ${name}` })).toBeVisible();
  await button(page, "Add to queue").click();
  await expect(job(page, name)).toContainText("Waiting");
}

test("jobs queue, and neither a failure nor a cancel touches the others", async ({ app, page, scratch }) => {
  const small = (name: string) => writeJsonl(join(scratch, name), [{ text: "Hello world." }, { text: "Hello" }]);
  await startEndlessJob(page, scratch);
  await queue(page, writeFlawed(join(scratch, "flawed.jsonl")), "flawed.jsonl");
  await queue(page, small("unwanted.jsonl"), "unwanted.jsonl");
  await queue(page, small("good.jsonl"), "good.jsonl");
  await drop(page, join(scratch, "good.jsonl"));
  await expect(page.getByRole("alert")).toContainText("A job in the queue writes to this folder");
  await expect(button(page, "Add to queue")).toBeDisabled();

  await drop(page, writeShard(join(scratch, "a.bin"), greetings(3)));
  await expect(figure(page, "Tokens")).toContainText("300");
  await expect(page.getByText("this tokenizer does not cover the text")).toBeVisible({ timeout: 120_000 });
  expect(await copiedCommand(app, job(page, "good.jsonl"))).toBe(
    `shardscope tokenize ${join(scratch, "good.jsonl")} --out ${join(scratch, "good-shards")} --val-share 0.005`,
  );
  await job(page, "unwanted.jsonl").getByRole("button", { name: "Cancel" }).click();
  await running(page, "big").getByRole("button", { name: "Cancel" }).click();

  await expect(job(page, "good.jsonl")).toContainText("Finished: 6 tokens in 1 shard");
  await expect(job(page, "flawed.jsonl")).toContainText(/line 6,?001/);
  await expect(figure(page, "Tokens")).toContainText("300");
  expect(readdirSync(scratch)).not.toContain("unwanted-shards");
  expect(await faults(page)).toEqual([]);

  await page.reload();
  await expect(job(page, "unwanted.jsonl").getByRole("button", { name: "Start again" })).toBeVisible();

  await job(page, "good.jsonl").getByRole("button", { name: "Open" }).click();
  await expect(page.getByText("2 records read = 2 written + 0 skipped")).toBeVisible();
  await job(page, "flawed.jsonl").getByRole("button", { name: "Show form" }).click();
  await expect(page.getByLabel("Output folder")).toHaveValue(join(scratch, "flawed-shards"));
  await expect(page.getByRole("alert")).toContainText(/line 6,?001/);
  await job(page, "big").getByRole("button", { name: "Resume" }).click();
  await expect(running(page, "big")).toContainText("B/s");
  await running(page, "big").getByRole("button", { name: "Cancel" }).click();
  await expect(job(page, "big")).toContainText("Cancelled");
});

async function queueExport(page: Page, shard: string, out: string): Promise<void> {
  await drop(page, shard);
  await expect(page.getByRole("navigation")).toContainText(basename(shard));
  await beginArchive(page);
  await page.getByLabel("Output folder").fill(out);
  await button(page, "Add to queue").click();
  await expect(job(page, basename(shard))).toContainText("Waiting to start exporting");
}

test("exports wait their turn, and the queue outlives datasets and reloads", async ({ app, page, scratch }) => {
  await startEndlessJob(page, scratch);
  for (const name of ["a", "b"]) {
    await queueExport(page, writeShard(join(scratch, name, `${name}.bin`), greetings(3)), join(scratch, `${name}-out`));
  }
  await clickMenu(app, "close");
  await page.reload();
  await expect(running(page, "big")).toContainText("B/s");
  await job(page, "b.bin").getByRole("button", { name: "Cancel" }).click();
  await running(page, "big").getByRole("button", { name: "Cancel" }).click();
  await expect(job(page, "a.bin")).toContainText(`Exported 1 file to ${join(scratch, "a-out")}`);
  expect(readdirSync(scratch)).not.toContain("b-out");

  await page.reload();
  await expect(job(page, "a.bin")).toContainText("Exported 1 file");
  await expect(job(page, "b.bin")).toContainText("Export cancelled");
  await job(page, "big").getByRole("button", { name: "Dismiss" }).click();
  expect(await faults(page)).toEqual([]);
  await page.reload();
  await job(page, "b.bin").getByRole("button", { name: "Show form" }).click();
  await expect(job(page, "big")).toBeHidden();
  await expect(page.getByLabel("Output folder")).toHaveValue(join(scratch, "b-out"));
  await page.getByRole("dialog").getByRole("button", { name: "Export", exact: true }).click();
  await expect(job(page, "b.bin")).toContainText("Exported 1 file");
  await job(page, "a.bin").getByRole("button", { name: "Open" }).click();
  await expect(page.getByRole("navigation")).toContainText("a.stream");
});

test("an engine crash fails only the running job", async ({ app, page, scratch }) => {
  await startEndlessJob(page, scratch);
  await queue(page, writeJsonl(join(scratch, "next.jsonl"), [{ text: "Hello world." }]), "next.jsonl");
  await clickMenu(app, "close");
  await expect(button(page, "Try the sample corpus")).toBeVisible();
  await killEngine(app);
  await expect(page.getByText("1 record read = 1 written")).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(1);
  await expect(job(page, "big").getByRole("alert")).toContainText("engine");
});

test("a job that met a bad record resumes past it, and accounts for every record", async ({ page, scratch }) => {
  const corpus = writeFlawed(join(scratch, "news.jsonl"));
  await drop(page, corpus);
  await page.getByLabel("Shard size").fill("100k");
  await page.getByLabel("Validation split").selectOption("nth");
  await startButton(page).click();
  await expect(page.getByRole("alert")).toContainText("use “Skip and list them” for “Bad records”");
  await page.getByLabel("Bad records").selectOption("skip");
  await expect(page.getByRole("region", { name: "The same from a terminal" })).toContainText("--resume");
  expect(await faults(page)).toEqual([]);
  const first = join(scratch, "news-shards", "data_train_000000.bin");
  const written = statSync(first).mtimeMs;
  await button(page, "Resume").click();

  await expect(page.getByText("6,003 records read = 6,001 written + 2 skipped (1 null or empty, 1 bad)")).toBeVisible();
  await button(page, "Bad records").click();
  await expect(page.getByRole("dialog")).toContainText(/news\.jsonl:6001.*not valid JSON/);
  expect(await faults(page)).toEqual([]);
  expect(statSync(first).mtimeMs).toBe(written);
  const whole = join(scratch, "whole");
  expect(tokenize(corpus, "--out", whole, "--shard-tokens", "100000", "--on-bad-record", "skip")).toBe(0);
  expect(shards(join(scratch, "news-shards"))).toEqual(shards(whole));
});

test("an unfinished folder offers to resume, and a refusal names the difference", async ({ page, scratch }) => {
  const [corpus, out] = [writeFlawed(join(scratch, "news.jsonl")), join(scratch, "news-shards")];
  expect(tokenize(corpus, "--out", out, "--shard-tokens", "100000")).toBe(2);
  await drop(page, corpus);
  await button(page, "Resume").click();
  await expect(page.getByRole("alert")).toContainText("“Shard size” was 100000 and is now 100000000");
  await button(page, "Restore its settings").click();
  await expect(page.getByLabel("Shard size")).toHaveValue("100,000");
  await expect(page.getByText("Resuming keeps what is done")).toBeVisible();
  await expect(button(page, "Restore its settings")).toBeHidden();

  appendFileSync(corpus, "\n");
  await drop(page, out);
  await expect(page.getByRole("tab", { name: "Browse" })).toBeVisible();
  await button(page, "Resume").click();
  await expect(page.getByRole("alert")).toContainText(/news\.jsonl had [\d,]+ bytes and now has/);
  await page.getByText("More settings").click();
  await page.getByLabel("Bad records").selectOption("skip");
  await button(page, "Start again").click();
  await page.getByRole("dialog").getByRole("button", { name: "Replace" }).click();
  await expect(page.getByText("6,001 written")).toBeVisible();
});

test("a shuffle that stopped before its first shard is offered from its folder", async ({ app, page, scratch }) => {
  const out = join(scratch, "big-shards");
  await drop(page, writeEndlessCorpus(join(scratch, "big")));
  await page.getByText("More settings").click();
  await page.getByLabel("Shuffle seed").fill("7");
  await startButton(page).click();
  const journalBytes = () => statSync(join(out, "shardscope.unfinished"), { throwIfNoEntry: false })?.size ?? 0;
  await expect.poll(journalBytes, { timeout: 150_000 }).toBeGreaterThan(0);
  await running(page, "big").getByRole("button", { name: "Cancel" }).click();
  await expect(button(page, "Resume")).toBeEnabled();
  await clickMenu(app, "close");
  await expect(button(page, "Try the sample corpus")).toBeVisible();
  expect(shardNames(out)).toEqual([]);

  await drop(page, out);
  await expect(page.getByLabel("Shuffle seed")).toBeVisible();
  await expect(page.getByLabel("Shuffle seed")).toHaveValue("7");
  await expect(button(page, "Resume")).toBeEnabled();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a problem unfolds the setting that fixes it, and Browse names the source", async ({ page, scratch }) => {
  writeFile(join(scratch, "cafes", "README.md"), "About");
  writeFile(join(scratch, "cafes", "menu.txt"), Buffer.from("Un café.\n\nUn thé.\n\nUne crêpe.\n", "latin1"));
  await drop(page, join(scratch, "cafes"));
  await expect(page.getByRole("alert")).toContainText("“Encoding”");
  await page.getByLabel("Encoding").fill("windows-1252");
  await page.getByLabel("Split documents").selectOption("blank-line");
  await expect(page.getByRole("article")).toContainText(["Un café.", "Un thé.", "Une crêpe."]);
  await expect(figure(page, "Disk")).toContainText(/of .+B free/);
  await button(page, "Files left out").click();
  await expect(page.getByRole("dialog")).toContainText("README.md");
  await page.keyboard.press("Escape");
  await startButton(page).click();

  await openTab(page, "Browse");
  await page.getByRole("application").getByText("Une").click();
  await button(page, "Show source").click();
  await expect(page.getByRole("dialog", { name: "Source" })).toContainText("menu.txt, line 5");
  expect(await faults(page)).toEqual([]);
});

test("shards from elsewhere say why their source is not known", async ({ page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(3)));
  await openTab(page, "Browse");
  await button(page, "Show source").click();
  await expect(page.getByRole("dialog", { name: "Source" })).toContainText(/not known.+no manifest lists it/);
});
