import { readFileSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { greetings, writeEndlessSet, writeShard, writeSparseShard } from "./data.ts";
import { expect, faults, figure, goToToken, openTab, shardRow, stream, test, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";

const TMPFS = 0x01021994;
const canEvict = process.platform === "linux" && statfsSync(tmpdir()).type !== TMPFS;

const cells = (page: Page, file: string) => shardRow(page, file).getByRole("cell");
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

async function openMemory(page: Page, path: string, pane: string): Promise<void> {
  await drop(page, path);
  await expect(verdict(page)).toContainText(/checks? (passed|failed)|warning|error/);
  await openTab(page, "Memory");
  await page.getByRole("radio", { name: pane }).click();
}

test("residency is measured before the scan, and then followed live", async ({ page, scratch }) => {
  const warm = writeShard(join(scratch, "set", "a_train_000000.bin"), greetings(2000));
  writeSparseShard(join(scratch, "set", "a_train_000001.bin"), 16_000_000, greetings(1), [1]);
  await openMemory(page, join(scratch, "set"), "Page cache");
  if (process.platform === "win32") return expect(figure(page, "In the page cache")).toContainText("unknown");

  await expect(cells(page, "a_train_000000.bin")).toHaveText([/bin/, "100%", "100%", "", /^(\d+) of \1$/]);
  // Nobody had read the hole until the scan did.
  await expect(cells(page, "a_train_000001.bin").nth(1)).toHaveText(/^<?\d{1,2}\.\d+%$/);
  await expect(cells(page, "a_train_000001.bin").nth(2)).toHaveText("100%");
  if (!canEvict) return;

  const heat = (file: string) => shardRow(page, file).getByRole("img");
  await press(page, "Evict");
  await expect(figure(page, "In the page cache")).toContainText(/cache0%/);
  await expect(heat("a_train_000000.bin")).toHaveAccessibleName(/^0 of/);
  // Another process reads one file, and the view sees it unasked.
  readFileSync(warm);
  await expect(heat("a_train_000000.bin")).toHaveAccessibleName(/^(\d+) of \1 /);
  await expect(heat("a_train_000001.bin")).toHaveAccessibleName(/^0 of/);
  await press(page, "Warm");
  await expect(figure(page, "In the page cache")).toContainText("100%");
  await heat("a_train_000000.bin").click();
  await expect(stream(page)).toContainText(/99,\d{3}/);
});

test("settings change how the other views read, at once", async ({ page, scratch }) => {
  await openMemory(page, writeShard(join(scratch, "a.bin"), greetings(4000)), "Loader and chunks");
  const cache = page.getByRole("region", { name: "Chunk cache" });
  await expect(cache).toContainText("Chunks0");
  await page.getByLabel("Read by").selectOption("Positioned reads");
  await page.getByLabel("Chunk size").selectOption("65,536 elements");
  await page.getByLabel("Chunks kept").selectOption("2");
  await page.getByLabel("Prefetch").selectOption("random");
  await expect(page.getByLabel("Pages kept warm")).toBeVisible();
  await openTab(page, "Browse");
  for (const at of [100_000, 230_000, 360_000]) await goToToken(page, at);
  await openTab(page, "Memory");
  await expect(cache).toContainText(/Chunks2.*Evicted: count[1-9]/);
  await expect(page.getByRole("table", { name: "Cached chunks" })).toContainText("327,680");
  expect(await faults(page)).toEqual([]);
  await press(page, "Clear");
  await expect(cache).toContainText(/Chunks0.*Cleared2/);
});

test("the experiment warns first, then charts every pattern and strategy", async ({ page, scratch }) => {
  test.skip(!canEvict, "needs a page cache that can be evicted");
  await openMemory(page, writeShard(join(scratch, "a.bin"), greetings(4000)), "Experiment");
  await expect(page.getByRole("tabpanel")).toContainText("This will evict this file");
  await press(page, "Evict and run");
  await expect(page.getByRole("table", { name: "Runs" })).toHaveAttribute("aria-rowcount", "25");
  await expect(page.getByRole("region", { name: "Random, cold" }).getByText(/B\/s$/)).toHaveCount(4);
  expect(await faults(page)).toEqual([]);
});

test("the experiment names its settings, counts chunks, and marks a run that was cancelled", async ({
  page,
  scratch,
}) => {
  test.skip(!canEvict, "needs a page cache that can be evicted");
  await drop(page, writeEndlessSet(join(scratch, "set")));
  await page.getByRole("region", { name: "Scanning set" }).getByRole("button", { name: "Cancel" }).click();
  await openTab(page, "Memory");
  await page.getByRole("radio", { name: "Loader and chunks" }).click();
  await page.getByLabel("Read by").selectOption("Positioned reads");
  await expect(page.getByLabel("Read by")).toHaveValue("pread");
  await page.getByRole("radio", { name: "Experiment" }).click();
  await press(page, "Evict and run");
  // 1,024 reads of 16,384 tokens cover 16 chunks.
  await expect(shardRow(page, "Sequential, cold").first().getByRole("cell").last()).toHaveText("1,008 of 1,024");
  const running = page.getByRole("region", { name: /^Replaying/ });
  await expect(running.getByRole("button", { name: "Copy as command" })).toHaveAttribute("title", /--no-mmap/);
  await running.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText(/The experiment was cancelled after \d+ of 24 runs/)).toBeVisible();
  await expect(page.getByText(/^Read by positioned reads .* chunks kept 16/)).toBeVisible();
});

test("long names keep the part where they differ", async ({ page, scratch }) => {
  const name = (number: number) => `${"a_long_crawl_name_".repeat(5)}train_00000${number}_${"cleaned_".repeat(6)}.bin`;
  for (const number of [1, 2]) writeShard(join(scratch, "set", name(number)), [...greetings(number), 60_000]);
  await drop(page, join(scratch, "set"));
  for (const view of ["Overview", "Checks", "Memory"]) {
    await openTab(page, view);
    for (const part of [page.getByRole("navigation"), page.getByRole("tabpanel")]) {
      await expect(part.getByText("000001", { exact: true }).first()).toBeInViewport({ ratio: 0.99 });
    }
  }
});
