import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { encode, joined, prose } from "../cli/prose.ts";
import { greetings, HEADER_BYTES, writeFile, writeShard, writeSparseShard } from "./data.ts";
import { expect, figure, killEngine, openTab, shardRow, stream, test, token, verdict } from "./fixture.ts";
import { drop, root } from "./launch.ts";

test("each damaged shard gets its verdict, and a finding leads to its token", async ({ page, scratch }) => {
  const shard = (number: number) => join(scratch, "web", `web_train_00000${number}.bin`);
  const ids = joined(encode(prose(250)));
  const part = (number: number) => ids.slice(6000 * number).slice(0, 5000 + 100 * number);
  writeShard(shard(0), part(0));
  truncateSync(writeShard(shard(1), part(1)), HEADER_BYTES + 2 * 1000);
  writeShard(shard(2), part(2).with(4321, 60_000));
  writeFile(shard(3), Buffer.alloc(2048, 0xab));
  writeFile(shard(4), Buffer.concat([readFileSync(writeShard(shard(4), part(3))), Buffer.alloc(6)]));
  await drop(page, join(root, "resources", "tokenizers", "gpt2", "tokenizer.json"));
  await expect(page.getByText("will be the tokenizer")).toBeVisible();
  await drop(page, join(scratch, "web"));

  await expect(shardRow(page, "web_train_000000.bin")).toContainText("OK");
  for (const number of [1, 2, 3, 4])
    await expect(shardRow(page, `web_train_00000${number}.bin`)).toContainText("Error");
  await openTab(page, "Checks");
  await expect(page.getByRole("article", { name: "truncated" })).toContainText(/5,100.+1,000/);
  await expect(page.getByRole("article", { name: "trailing-bytes" })).toContainText("web_train_000004.bin");
  await page
    .getByRole("article", { name: "id-out-of-range" })
    .getByRole("button", { name: "Show token 4,321" })
    .click();
  await expect(stream(page).locator("[data-marked]")).toHaveText("‹id 60000›");
  await expect(token(page, 5000 + 1000 + 4321)).toBeInViewport();
  await expect(page.getByRole("navigation").locator('[aria-current="true"]')).toHaveText("web_train_000002.bin");
});

test("a drop that cannot be opened says why, and what was open stays open", async ({ page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(3)));
  await expect(figure(page, "Tokens")).toContainText("300");
  await drop(page, join(scratch, "gone.bin"));
  await expect(page.getByRole("alert")).toContainText("gone.bin");
  await expect(figure(page, "Tokens")).toContainText("300");
});

test("a shard truncated between reads is reported, and can be reopened", async ({ page, scratch }) => {
  const path = writeShard(join(scratch, "a.bin"), greetings(1000));
  await drop(page, path);
  await expect(verdict(page)).toContainText("checks passed");
  await openTab(page, "Browse");
  await expect(token(page, 1)).toBeVisible();
  truncateSync(path, HEADER_BYTES + 2 * 500);
  await stream(page).press("End");
  await expect(page.getByRole("alert")).toContainText(/a\.bin.+file-changed/);
  await page.getByRole("button", { name: "Reopen" }).click();
  await expect(page.getByTestId("range")).toContainText("of 500");
  await expect(page.getByRole("alert")).toBeHidden();
});

/** 64 GB of holes: a scan that cannot end before the test acts on it. */
function writeEndlessSet(folder: string): string[] {
  return Array.from({ length: 8 }, (_, number) =>
    writeSparseShard(join(folder, `big_train_00000${number}.bin`), 2_000_000_000, greetings(1), [number]),
  );
}

test("the window survives a shard being truncated under a running scan", async ({ page, scratch }) => {
  const paths = writeEndlessSet(join(scratch, "big"));
  await drop(page, join(scratch, "big"));
  await expect(page.getByRole("region", { name: "Scanning big" })).toContainText("B/s");
  for (const path of paths) truncateSync(path, HEADER_BYTES + 4 * 100);
  await expect(page.getByRole("alert")).toContainText(/big_train_\d+\.bin.+file-changed/);
  await page.getByRole("button", { name: "Reopen" }).click();
  await expect(figure(page, "Tokens")).toContainText("800");
  await expect(verdict(page)).toContainText("truncated");
});

test("a scan can be cancelled and started again", async ({ page, scratch }) => {
  writeEndlessSet(join(scratch, "big"));
  await drop(page, join(scratch, "big"));
  const bar = page.getByRole("region", { name: "Scanning big" });
  await bar.getByRole("button", { name: "Cancel" }).click();
  await expect(verdict(page)).toContainText("Not checked");
  await expect(shardRow(page, "big_train_000000.bin")).toContainText("Not checked");
  await page.getByRole("button", { name: "Scan again" }).click();
  await expect(bar).toContainText("of 64.0 GB");
});

test("the window survives the engine being killed", async ({ app, page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(3)));
  await expect(verdict(page)).toContainText("checks passed");
  await killEngine(app);
  await expect(page.getByRole("alert")).toContainText("engine-stopped");
  await page.getByRole("button", { name: "Reopen" }).click();
  await expect(page.getByRole("alert")).toBeHidden();
  await openTab(page, "Browse");
  await expect(token(page, 1)).toBeVisible();
});
