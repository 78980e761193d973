import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { DIRTY, QUESTION } from "../cli/dirty-corpus.ts";
import { greetings, writeEndlessSet, writeJsonl, writeShard } from "./data.ts";
import { find } from "./find.ts";
import { answerDialog, expect, expectAccessible, figure, openTab, test } from "./fixture.ts";
import { drop, root } from "./launch.ts";
import { job } from "./queue.ts";
import { button } from "./sample.ts";

const rows = (page: Page) => page.getByRole("table", { name: "Documents" }).locator("tbody tr");
const foot = (page: Page) => page.getByRole("tabpanel").locator(".table-foot").first();
const flag = (page: Page, name: string) =>
  page.getByRole("group", { name: "Flags" }).getByRole("button", { name: new RegExp(`^${name}`) });

async function openDirtySet(page: Page, scratch: string): Promise<void> {
  const corpus = writeJsonl(
    join(scratch, "a.jsonl"),
    [...DIRTY, ...DIRTY.slice(10, 20)].map((text) => ({ text })),
  );
  const cli = join(root, "out", "cli", "shardscope.cjs");
  execFileSync(process.execPath, [cli, "tokenize", corpus, "--out", join(scratch, "set"), "--val-every", "100"], {
    stdio: "pipe",
  });
  await drop(page, join(scratch, "set"));
}

test("a finding leads to its documents, and from there to a clean set", async ({ app, page, scratch }) => {
  await openDirtySet(page, scratch);
  await openTab(page, "Checks");
  await page
    .getByRole("article", { name: "duplicate-documents" })
    .first()
    .getByRole("button", { name: "List and remove" })
    .click();
  await expect(foot(page)).toContainText("11 of 57 documents");
  await flag(page, "Near-duplicate").click();
  await button(page, "41").click();
  const selected = page.getByRole("region", { name: "Selected document" });
  await expect(selected.getByRole("region", { name: "Document 41" }).locator("mark")).toHaveText(["Amen."]);
  await expect(selected.getByRole("region", { name: "Its original, document 6" })).toContainText(DIRTY[6] ?? "");
  await page.getByRole("radio", { name: "Keep" }).click();
  await expectAccessible(app, page);

  await button(page, "Clean…").click();
  const form = page.getByRole("dialog");
  await expect(form.getByRole("status")).toContainText("57 documents = 46 kept + 11 removed");
  await form.getByRole("checkbox", { name: "Loop" }).check();
  await expect(form.getByRole("status")).toContainText("45 kept + 12 removed");
  await expect(form).toContainText("--drop duplicate,near-duplicate,loop --keep-documents 41");
  await expectAccessible(app, page);
  await button(page, "Write the clean set").click();
  await job(page, "set").getByRole("button", { name: "Open" }).click();
  await expect(page.getByText("Cleaned from set: 57 documents = 45 kept + 12 removed")).toBeVisible();
  await expect(figure(page, "Documents")).toContainText("45");
  await button(page, "Show the flagged documents").click();
  await expect(foot(page)).toContainText("12 of 57 documents");
});

test("filters, a benchmark and the selected document last through Back and a reload, and are saved", async ({
  app,
  page,
  scratch,
}) => {
  await openDirtySet(page, scratch);
  await expect(figure(page, "Documents")).toContainText("57");
  await find(page, "ada.love");
  await button(page, "List the documents").click();
  await expect(rows(page)).toHaveText([/^46.*a\.jsonl:47Sensitive$/]);
  const expression = page.getByRole("textbox", { name: "Regular expression" });
  await expression.fill("(Quiz");
  await expression.press("Enter");
  await expect(page.getByRole("alert")).toContainText("unclosed group");
  await expression.fill("");
  await answerDialog(app, "openFile", writeJsonl(join(scratch, "quiz.jsonl"), [{ text: QUESTION }]));
  await button(page, "More").click();
  await button(page, "Choose benchmark").click();
  await expect(page.getByText("quiz.jsonl: 1 of 1 item")).toBeVisible();
  await page.keyboard.press("Escape");
  await flag(page, "Contaminated").click();
  await button(page, "43").click();
  await button(page, "Show its tokens").click();
  await button(page, "Back").click();
  await page.reload();
  await expect(page.getByRole("region", { name: "Document 43" })).toContainText("Answer below.");
  await expect(rows(page)).toHaveCount(1);

  for (const action of ["Save", "Replace"]) {
    await button(page, "Save documents…").click();
    if (action === "Replace") await button(page, "Save").click();
    await button(page, action).click();
    await expect(page.getByText("Saved 1 document to")).toBeVisible();
  }
  expect(JSON.parse(readFileSync(join(scratch, "set-documents.jsonl"), "utf8")).text).toBe(DIRTY[43]);
});

test("a long list is paged and sorted, and flagging can be cancelled", async ({ page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), [...greetings(5000), 262]));
  await openTab(page, "Documents");
  await expect(flag(page, "Duplicate")).toHaveText("Duplicate 4,998");
  await page.getByRole("region", { name: "Documents" }).press("End");
  await expect(button(page, "4,999")).toBeInViewport();
  await page.getByRole("columnheader", { name: "Tokens" }).getByRole("button").click();
  await expect(rows(page).first()).toContainText("4,999101");

  await drop(page, writeEndlessSet(join(scratch, "set")));
  await page.getByRole("region", { name: "Scanning set" }).getByRole("button", { name: "Cancel" }).click();
  await openTab(page, "Documents");
  await page.getByRole("region", { name: "Flagging documents" }).getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("Flagging was cancelled")).toBeVisible();
});

test("a benchmark in Checks leads to the documents that hold its items", async ({ app, page, scratch }) => {
  await openDirtySet(page, scratch);
  await openTab(page, "Checks");
  await answerDialog(app, "openFile", writeJsonl(join(scratch, "quiz.jsonl"), [{ question: QUESTION, id: "1" }]));
  await button(page, "Choose benchmark").click();
  await page.getByRole("textbox", { name: "Text field" }).fill("question");
  await button(page, "Run again").click();
  await page.getByRole("article", { name: "contamination" }).getByRole("button", { name: "List and remove" }).click();
  await expect(rows(page)).toHaveText([/^43[\s\S]*Contaminated/]);
});

test("a cleaning that was killed is resumed from its folder", async ({ page, scratch }) => {
  const [set, out, cli] = [join(scratch, "set"), join(scratch, "out"), join(root, "out", "cli", "shardscope.cjs")];
  const records = Array.from({ length: 4000 }, (_, number) => ({ text: `Document ${number % 3000} of many.` }));
  const tokenize = ["tokenize", writeJsonl(join(scratch, "a.jsonl"), records), "--out", set, "--shard-tokens", "100"];
  execFileSync(process.execPath, [cli, ...tokenize, "--val-every", "0"], { stdio: "pipe" });
  const cleaning = spawn(process.execPath, [cli, "clean", set, "--out", out, "--drop-documents", "5"]);
  await expect.poll(() => existsSync(join(out, "data_train_000000.bin")), { intervals: [1] }).toBe(true);
  cleaning.kill("SIGKILL");
  await once(cleaning, "close");
  await drop(page, out);
  await expect(page.getByText("an unfinished cleaning of set")).toBeVisible();
  await button(page, "Resume").click();
  await job(page, "set").getByRole("button", { name: "Open" }).click();
  await expect(page.getByText("4,000 documents = 2,999 kept + 1,001 removed")).toBeVisible();
});

test("Clean removes what a narrowed list shows and what was ticked before a reload", async ({ page, scratch }) => {
  await openDirtySet(page, scratch);
  await openTab(page, "Documents");
  await button(page, "3").click();
  await page.getByRole("radio", { name: "Remove" }).click();
  await flag(page, "Duplicate").click();
  await button(page, "More").click();
  await page.getByRole("textbox", { name: "Numbers", exact: true }).fill("40-48");
  await page.keyboard.press("Enter");
  await expect(foot(page)).toContainText("3 of 57 documents");
  await page.reload();
  await button(page, "Clean…").click();
  await expect(page.getByRole("dialog")).toContainText("--drop none --drop-documents 40,47,48,3");
});
