// What a job leaves in its folder, as the window finds it later.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { writeResumableSet, writeWordTokenizer } from "./data.ts";
import { beginArchive, clickMenu, expect, faults, startButton, test, verdict } from "./fixture.ts";
import { drop, during } from "./launch.ts";
import { copiedCommand, job, tokenize, writeFlawed } from "./queue.ts";
import { button } from "./sample.ts";

const exporting = (page: Page) => page.getByRole("region", { name: "Exporting set" });

async function cancelExport(page: Page): Promise<void> {
  await expect(exporting(page)).toContainText("B/s");
  await exporting(page).getByRole("button", { name: "Cancel" }).click();
  await expect(job(page, "set")).toContainText("Export cancelled");
}

test("an export resumes from the queue, and after a restart from its folder or its form", async ({ scratch }) => {
  const [set, out] = [writeResumableSet(join(scratch, "set")), join(scratch, "set-archive")];
  const first = () => statSync(join(out, "a_train_000000.stream"), { throwIfNoEntry: false })?.mtimeMs;
  let written: number | undefined;
  await during(scratch, async ({ app, page }) => {
    await drop(page, set);
    await beginArchive(page);
    await page.getByRole("dialog").getByRole("button", { name: "Export", exact: true }).click();
    await clickMenu(app, "close");
    await expect.poll(first).toBeDefined();
    written = first();
    await cancelExport(page);
    expect(await copiedCommand(app, job(page, "set"))).toContain(`--out ${out} --resume`);
    await job(page, "set").getByRole("button", { name: "Resume" }).click();
    await cancelExport(page);
  });
  await during(scratch, async ({ page }) => {
    await drop(page, out);
    await expect(page.getByText(/The folder holds an unfinished export of set to /)).toBeVisible();
    await button(page, "Resume").click();
    await cancelExport(page);

    await job(page, "set").getByRole("button", { name: "Dismiss" }).click();
    await button(page, "Show form").click();
    await expect(page.getByRole("dialog")).toContainText(`--format stream --compress --out ${out}`);
    expect(await faults(page)).toEqual([]);
    await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
    await cancelExport(page);
  });
  expect(first()).toBe(written);
});

test("a job that replaced earlier shards is resumed without --overwrite", async ({ app, page, scratch }) => {
  const corpus = writeFlawed(join(scratch, "news.jsonl"));
  expect(tokenize(corpus, "--out", join(scratch, "news-shards"), "--on-bad-record", "skip")).toBe(0);
  await drop(page, corpus);
  await page.getByLabel("Shard size").fill("100k");
  await startButton(page).click();
  await page.getByRole("dialog").getByRole("button", { name: "Replace" }).click();
  await expect(button(page, "Resume")).toBeVisible();
  await expect(page.getByText("Resuming keeps what is done")).toBeVisible();
  await expect(button(page, "Restore its settings")).toBeHidden();
  await page.reload();
  expect(await copiedCommand(app, job(page, "news.jsonl"))).toMatch(
    /--shard-tokens 100000 --val-share 0.005 --resume$/,
  );
});

test("a reopened job does not take its default separator to another tokenizer", async ({ page, scratch }) => {
  const out = join(scratch, "news-shards");
  expect(tokenize(writeFlawed(join(scratch, "news.jsonl")), "--out", out, "--shard-tokens", "100k")).toBe(2);
  await drop(page, out);
  await button(page, "Show form").click();
  await expect(page.getByText("Resuming keeps what is done")).toBeVisible();
  await expect(button(page, "Restore its settings")).toBeHidden();
  await drop(
    page,
    writeWordTokenizer(
      join(scratch, "words.json"),
      Array.from({ length: 60_000 }, (_, id) => `w${id}`),
    ),
  );
  await expect(button(page, "Restore its settings")).toBeVisible();
  await expect(page.getByRole("article").first()).toContainText("<|endoftext|>");
  await expect(page.getByRole("region", { name: "The same from a terminal" })).not.toContainText("--separator");
});

test("Overview accounts for the records of a set that was tokenized earlier", async ({ page, scratch }) => {
  const out = join(scratch, "news-shards");
  expect(tokenize(writeFlawed(join(scratch, "news.jsonl")), "--out", out, "--on-bad-record", "skip")).toBe(0);
  await drop(page, out);
  await expect(verdict(page)).toBeVisible();
  await expect(page.getByText("6,003 records read = 6,001 written + 2 skipped (1 null or empty, 1 bad)")).toBeVisible();
  await button(page, "Bad records").click();
  await expect(page.getByRole("dialog")).toContainText(/news\.jsonl:6001.*not valid JSON/);
});
