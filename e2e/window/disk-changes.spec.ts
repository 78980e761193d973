import { existsSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { encode, joined, prose } from "../cli/prose.ts";
import { finding, headline, runAgain, saveReport } from "./checks-view.ts";
import { writeFile, writeShard } from "./data.ts";
import { clickMenu, expect, expectAccessible, figure, openTab, shardRow, test, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";

const DOCUMENTS = encode(prose(400));
const shard = (scratch: string, number: number) => join(scratch, "web", `web_train_00000${number}.bin`);
const write = (scratch: string, number: number) =>
  writeShard(shard(scratch, number), joined(DOCUMENTS.slice(100 * number, 100 * number + 100)));
const notice = (page: Page) => page.getByRole("status").filter({ hasText: "The files have changed on disk." });

async function openHealthy(page: Page, scratch: string): Promise<void> {
  for (const number of [0, 1]) write(scratch, number);
  await drop(page, join(scratch, "web"));
  await expect(verdict(page)).toContainText("No problems found");
}

test("a page in place of a missing shard is an error after Run again, in the report too", async ({
  app,
  page,
  scratch,
}) => {
  for (const number of [0, 2]) write(scratch, number);
  await drop(page, join(scratch, "web"));
  await openTab(page, "Checks");
  await expect(headline(page)).toHaveText("1 error");
  await expect(finding(page, "missing-shard")).toBeVisible();
  writeFile(shard(scratch, 1), "<!DOCTYPE html><title>404</title>");
  await runAgain(page);
  await expect(finding(page, "not-a-shard")).toContainText("web_train_000001.bin");
  await expect(notice(page)).toBeHidden();
  const report = join(scratch, "report.html");
  await saveReport(app, page, report);
  await expect(() => expect(readFileSync(report, "utf8")).toMatch(/Failed[\s\S]+3 shards[\s\S]+HTML/)).toPass();
});

test("a repaired shard loses its error, and no report is saved of the state before", async ({ app, page, scratch }) => {
  write(scratch, 0);
  truncateSync(write(scratch, 1), 9000);
  await drop(page, join(scratch, "web"));
  await openTab(page, "Checks");
  await expect(headline(page)).toHaveText("1 error");
  write(scratch, 1);
  await saveReport(app, page, join(scratch, "report.html"));
  await expect(page.getByText("No report was saved")).toBeVisible();
  await expect(headline(page)).toHaveText("Out of date");
  expect(existsSync(join(scratch, "report.html"))).toBe(false);
  await runAgain(page);
  await expect(headline(page)).toHaveText("No problems found");
  await expect(page.getByRole("alert")).toBeHidden();
});

test("an added shard is noticed when Checks is shown, and Reopen takes it in", async ({ app, page, scratch }) => {
  await openHealthy(page, scratch);
  write(scratch, 2);
  await openTab(page, "Checks");
  await expect(notice(page)).toBeVisible({ timeout: 5000 });
  await expect(headline(page)).toHaveText("Out of date");
  await expect(page.getByRole("img", { name: "OK", exact: true })).toHaveCount(0);
  await expect(page.getByRole("button", { name: "Save report" })).toBeDisabled();
  await expectAccessible(app, page);
  await notice(page).getByRole("button", { name: "Reopen" }).click();
  await expect(headline(page)).toHaveText("No problems found");
  await expect(page.getByRole("tabpanel")).toContainText("3 shards");
});

test("a change is noticed on focus and by waiting, and File > Reopen reads it", async ({ app, page, scratch }) => {
  await openHealthy(page, scratch);
  write(scratch, 2);
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(notice(page)).toBeVisible({ timeout: 5000 });
  await expect(verdict(page)).toContainText("Out of date");
  await expect(shardRow(page, "web_train_000000.bin")).toContainText("Not checked");
  await clickMenu(app, "reopen");
  await expect(figure(page, "Tokens")).toContainText("3 shards");
  await expect(verdict(page)).toContainText("No problems found");

  rmSync(join(scratch, "web"), { recursive: true });
  await expect(notice(page)).toBeVisible();
  await clickMenu(app, "reopen");
  await expect(page.getByRole("alert")).toContainText("web");
  await expect(verdict(page)).toContainText("Out of date");
});
