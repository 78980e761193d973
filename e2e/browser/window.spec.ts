// The window's work, done in a browser.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { greetings, readShard, writeJsonl, writeShard, writeSparseShard } from "../window/data.ts";
import { faults, figure, goToToken, openTab, startButton, token, verdict } from "../window/fixture.ts";
import { drop } from "../window/launch.ts";
import { button, CLI, clickMenu, entry, expect, open, picker, test } from "./fixture.ts";

test("a corpus is picked, tokenized and checked through a tunnel", async ({ page, tunnel, data }) => {
  writeJsonl(join(data, "web", "news.jsonl"), [{ text: "Hello world." }, { text: "Hello" }]);
  await page.goto(tunnel.url);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(`Open data on ${hostname()}`);
  await button(page, "Open files…").click();
  await entry(page, "web").dblclick();
  await expect(entry(page, "news.jsonl")).toContainText("41 B");
  expect(await faults(page)).toEqual([]);
  await page.keyboard.type("NEWS");
  await page.keyboard.press("Enter");

  const output = page.getByLabel("Output folder", { exact: true });
  await expect(output).toHaveValue(join(data, "web", "news-shards"));
  await button(page, "Choose where to write").click();
  await button(page, "Up").click();
  await page.keyboard.type("new shards");
  await button(page, "Choose new shards").click();
  await expect(output).toHaveValue(join(data, "new shards"));
  await startButton(page).click();
  await expect(page.getByText("2 records read = 2 written + 0 skipped")).toBeVisible();
  const shards = readdirSync(join(data, "new shards")).filter((name) => name.endsWith(".bin"));
  expect(shards.flatMap((name) => readShard(join(data, "new shards", name))).sort()).toEqual(
    [50256, 15496, 995, 13, 50256, 15496].sort(),
  );
});

test("the menus, their keys, the clipboard and downloads work", async ({ page, context, server, data }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto(server.url);
  await clickMenu(page, "File", "Open Sample Corpus");
  await startButton(page).click();
  await expect(verdict(page)).toContainText("No problems found");
  expect(await faults(page)).toEqual([]);

  await page.keyboard.press("ControlOrMeta+2");
  await expect(token(page, 0)).toBeVisible();
  await clickMenu(page, "Go", "Token, Document or Percentage…");
  await expect(page.getByLabel("Go to token")).toBeFocused();
  await clickMenu(page, "Edit", "Copy as Command");
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toContain(join(data, "shardscope-sample", "sample-shards"));

  await openTab(page, "Checks");
  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: /report/i }).click();
  const download = await downloading;
  expect(download.suggestedFilename()).toMatch(/-report\.html$/);
  expect(readFileSync(await download.path(), "utf8")).toContain("No problems found");

  await page.keyboard.press("Alt+W");
  await expect(button(page, "Open files…")).toBeVisible();
  await clickMenu(page, "File", "Open Recent");
  await page.getByRole("menuitem", { name: "sample-shards" }).click();
  await expect(verdict(page)).toContainText("No problems found");
});

test("a change on disk is noticed, and Reopen's keys and a reload keep the trainer", async ({ page, server, data }) => {
  writeShard(join(data, "set", "a.bin"), greetings(30));
  await page.goto(server.url);
  await open(page, "set");
  await openTab(page, "Checks");
  await page.getByRole("tabpanel").getByRole("combobox").selectOption("llmc");
  await button(page, "Run again").click();
  await expect(page.getByText("With llmc")).toBeVisible();
  await openTab(page, "Overview");
  writeShard(join(data, "set", "b.bin"), greetings(10));
  await openTab(page, "Checks");
  await expect(page.getByText("The files have changed on disk.")).toBeVisible();
  await page.keyboard.press("Alt+Shift+R");
  await expect(page.getByText("2 shards, 4,000 tokens")).toBeVisible();
  await page.reload();
  await openTab(page, "Checks");
  await expect(page.getByText("With llmc")).toBeVisible();
});

test("several shards are picked, and a dropped file is explained", async ({ page, server, data }) => {
  const [first = ""] = [0, 1, 2].map((number) => writeShard(join(data, `a_train_00000${number}.bin`), greetings(1)));
  await page.goto(server.url);
  await button(page, "Open files…").waitFor();
  await drop(page, first);
  await expect(page.getByRole("alert")).toContainText("Files on this computer cannot be opened");
  await page.keyboard.press("ControlOrMeta+O");
  await expect(picker(page).getByRole("option")).toHaveCount(3);
  for (const key of ["ArrowDown", "Shift+ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(figure(page, "Tokens")).toContainText("200");
});

test("the picker takes a whole path to a file, a folder or a new folder", async ({ page, server, data }) => {
  const corpus = writeJsonl(join(data, "web", "news.jsonl"), [{ text: "Hello world." }]);
  async function enter(path: string): Promise<void> {
    await picker(page).getByRole("combobox").fill(path);
    await page.keyboard.press("Enter");
  }
  await page.goto(server.url);
  await button(page, "Open files…").click();
  await enter(join(data, "web", "new"));
  await expect(picker(page).getByRole("alert")).toContainText("not-found");
  await enter(`${join(data, "web")}/`);
  await expect(entry(page, "news.jsonl")).toBeVisible();
  await enter(corpus);
  await expect(page.getByRole("article")).toContainText("Hello world.");

  await button(page, "Choose where to write").click();
  await enter(join(data, "new", "shards"));
  await expect(page.getByLabel("Output folder", { exact: true })).toHaveValue(join(data, "new", "shards"));
});

test("a folder of shards opens at once, and only windows of it travel", async ({ page, serve, data }) => {
  writeSparseShard(join(data, "a_train_000000.bin"), 5e7, greetings(1), greetings(1));
  let travelled = 0;
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (travelled += payload.length)));
  await page.goto((await serve([data, "--port", "0"])).url);
  await expect(figure(page, "Tokens")).toContainText("50");
  await expect(page.getByRole("region", { name: /^Scanning/ })).toBeHidden({ timeout: 150_000 });
  await openTab(page, "Browse");
  await goToToken(page, 5e7 - 1);
  expect(travelled).toBeLessThan(5e6);
});

test("the Memory view shows and changes the server's page cache", async ({ page, server, data }) => {
  test.skip(process.platform !== "linux", "Only Linux can evict a file.");
  const shard = writeShard(join(data, "a.bin"), greetings(5000));
  const resident = (...flags: string[]): number => {
    const [file] = JSON.parse(
      String(spawnSync(process.execPath, [CLI, "pages", shard, "--json", ...flags]).stdout),
    ).files;
    return file.residentPages / file.pages;
  };
  await page.goto(server.url);
  await open(page, "a.bin");
  await expect(verdict(page)).toBeVisible();
  await expect(page.getByRole("region", { name: /^Scanning/ })).toBeHidden();
  await openTab(page, "Memory");
  await button(page, "Evict").click();
  await expect.poll(resident).toBe(0);
  expect(resident("--warm")).toBe(1);
  await expect(figure(page, "In the page cache")).toContainText("100%");
});
