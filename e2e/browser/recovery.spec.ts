// Jobs outlive connections and pages, and the server outlives its engine.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { greetings, writeEndlessCorpus, writeJsonl, writeResumableSet, writeShard } from "../window/data.ts";
import { beginArchive, figure, goToToken, openTab, startButton, token } from "../window/fixture.ts";
import { job } from "../window/queue.ts";
import { button, clickMenu, enginePid, expect, open, test } from "./fixture.ts";

test.skip(process.platform === "win32", "These send signals.");

const running = (page: Page) => page.getByRole("region", { name: "Tokenizing big" });
const shardCount = (data: string): number =>
  readdirSync(join(data, "big-shards")).filter((name) => name.endsWith(".bin")).length;

async function startEndlessJob(page: Page, url: string, data: string): Promise<void> {
  writeEndlessCorpus(join(data, "big"));
  await page.goto(url);
  await open(page, "big");
  await page.getByLabel("Shard size").fill("1M");
  await startButton(page).click();
  await expect(running(page)).toContainText("B/s");
  await expect.poll(() => shardCount(data)).toBeGreaterThan(0);
}

async function queue(page: Page, data: string, name: string): Promise<void> {
  writeJsonl(join(data, name), [{ text: "Hello world." }, { text: "Hello" }]);
  await open(page, name);
  await expect(page.getByRole("heading", { name: `Tokenize ${name}` })).toBeVisible();
  await button(page, "Add to queue").click();
  await expect(job(page, name)).toContainText("Waiting");
}

test("a dropped connection comes back to its job, and loses nothing", async ({ page, tunnel, server, data }) => {
  await startEndlessJob(page, tunnel.url, data);
  tunnel.cut();
  // As when the SSH session that started the server goes too.
  server.child.kill("SIGHUP");
  await expect(page.getByText("Reconnecting")).toBeVisible();
  const before = shardCount(data);
  await expect.poll(() => shardCount(data)).toBeGreaterThan(before);
  const shown = await running(page).innerText();
  tunnel.mend();
  await expect(page.getByText("Reconnecting")).toBeHidden();
  await expect.poll(() => running(page).innerText()).not.toBe(shown);

  tunnel.cut();
  await running(page).getByRole("button", { name: "Cancel" }).click();
  tunnel.mend();
  await expect(button(page, "Resume")).toBeVisible();
});

test("a reloaded page and a second one find the queue", async ({ page, context, server, data }) => {
  await startEndlessJob(page, server.url, data);
  await queue(page, data, "unwanted.jsonl");
  const second = await context.newPage();
  await second.goto(server.url);
  await queue(second, data, "good.jsonl");
  await expect(job(page, "good.jsonl")).toContainText("Waiting");
  await second.close();

  await page.reload();
  await expect(running(page)).toContainText("B/s");
  await job(page, "unwanted.jsonl").getByRole("button", { name: "Cancel" }).click();
  await running(page).getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("2 records read = 2 written + 0 skipped")).toBeVisible();
  await expect(job(page, "big").getByRole("button", { name: "Resume" })).toBeVisible();
  expect(readdirSync(data)).not.toContain("unwanted-shards");
});

test("the queue goes on with no page open, past a crash of the engine", async ({ page, server, data }) => {
  await startEndlessJob(page, server.url, data);
  await queue(page, data, "good.jsonl");
  await page.goto("about:blank");
  process.kill(enginePid(server), "SIGKILL");
  await expect.poll(() => existsSync(join(data, "good-shards", "shardscope.json"))).toBe(true);

  await page.goto(server.url);
  await expect(job(page, "big")).toContainText("The engine stopped unexpectedly (SIGKILL)");
  await page.reload();
  await expect(job(page, "big")).toContainText("The engine stopped unexpectedly (SIGKILL)");
  await job(page, "good.jsonl").getByRole("button", { name: "Open" }).click();
  await expect(page.getByText("2 records read = 2 written + 0 skipped")).toBeVisible();
  await page.reload();
  await expect(page.getByText("2 records read = 2 written + 0 skipped")).toBeVisible();
});

test("a reloaded page finds an export, and its dataset", async ({ page, server, data }) => {
  writeResumableSet(join(data, "set"));
  await page.goto(server.url);
  await open(page, "set");
  await page
    .getByRole("region", { name: /^Scanning/ })
    .getByRole("button", { name: "Cancel" })
    .click();
  await beginArchive(page);
  await page.getByRole("dialog").getByRole("button", { name: "Export", exact: true }).click();
  const exporting = page.getByRole("region", { name: /^Exporting/ });
  await expect(exporting).toContainText("B/s");
  await page.reload();
  await expect(exporting).toContainText("B/s");
  await expect(figure(page, "Tokens")).toContainText("198");
  await expect.poll(() => existsSync(join(data, "set-archive", "a_train_000000.stream"))).toBe(true);
  await exporting.getByRole("button", { name: "Cancel" }).click();
  await expect(job(page, "set")).toContainText("Export cancelled");
  await page.reload();
  await job(page, "set").getByRole("button", { name: "Resume" }).click();
  await expect(exporting).toContainText("B/s");
});

test("an export waits behind a tokenize job, and outlives its page", async ({ page, context, server, data }) => {
  writeShard(join(data, "a.bin"), greetings(3));
  await startEndlessJob(page, server.url, data);
  const second = await context.newPage();
  await second.goto(server.url);
  await open(second, "a.bin");
  await expect(figure(second, "Tokens")).toContainText("300");
  await clickMenu(second, "File", "Export Dataset…");
  await second.getByRole("dialog").getByLabel("Format").selectOption("npy");
  await second.getByLabel("Output folder").fill(join(data, "archive"));
  await button(second, "Add to queue").click();
  await expect(job(page, "a.bin")).toContainText("Waiting");
  await second.close();

  await running(page).getByRole("button", { name: "Cancel" }).click();
  await expect(job(page, "a.bin")).toContainText(`Exported 1 file to ${join(data, "archive")}`);
  await job(page, "a.bin").getByRole("button", { name: "Dismiss" }).click();
  await page.reload();
  await expect(job(page, "big")).toContainText("Cancelled");
  await expect(job(page, "a.bin")).toBeHidden();
});

test("a dataset opens again after a crash of the engine", async ({ page, server, data }) => {
  writeShard(join(data, "a.bin"), greetings(3));
  await page.goto(server.url);
  await open(page, "a.bin");
  await expect(figure(page, "Tokens")).toContainText("300");
  process.kill(enginePid(server), "SIGKILL");
  await expect(page.getByRole("alert")).toContainText("The engine stopped unexpectedly");
  await page.getByRole("alert").getByRole("button", { name: /open/i }).click();
  await expect(page.getByRole("alert")).toBeHidden();
  await openTab(page, "Browse");
  await goToToken(page, 201);
  await expect(token(page, 201)).toHaveText("Hello");
});

test("neither the engine nor a job's progress outlives a server that is killed", async ({
  page,
  server,
  serve,
  data,
}) => {
  await startEndlessJob(page, server.url, data);
  const engine = `${enginePid(server)}`;
  server.child.kill("SIGKILL");
  await expect(running(page)).toContainText("no answer from the server");
  await expect(running(page)).not.toContainText(/B\/s|left/);
  // Where nothing collects orphans, it stays listed as a zombie.
  await expect.poll(() => String(spawnSync("ps", ["-o", "stat=", "-p", engine]).stdout).trim()).toMatch(/^(Z.*)?$/);

  await serve([data, "--port", `${server.port}`]);
  await expect(page.getByText("Its jobs have stopped")).toBeVisible();
  await expect(running(page)).toBeHidden();
});

test("Ctrl-C leaves a job resumable, and a new server needs its new address", async ({ page, server, serve, data }) => {
  test.skip(process.platform === "win32", "On Windows every signal is a kill.");
  await startEndlessJob(page, server.url, data);
  const engine = enginePid(server);
  process.kill(engine, "SIGINT");
  server.child.kill("SIGINT");
  expect(await once(server.child, "exit")).toEqual([0, null]);

  const next = await serve([data, "--port", `${server.port}`]);
  await expect(page.getByText("The server has been restarted")).toBeVisible();
  await page.goto(next.url);
  await expect(button(page, "Open files…")).toBeVisible();
  await open(page, "big-shards");
  await expect(page.getByRole("button", { name: /^Resume/ }).first()).toBeVisible();
});
