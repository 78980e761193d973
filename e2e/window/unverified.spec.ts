import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { NEOX, NEOX_SHARD } from "../cli/verdict-sets.ts";
import { check, headline, saveReport } from "./checks-view.ts";
import { readShard, writeFile, writeShard, writeWordTokenizer } from "./data.ts";
import { test as base, expect, expectAccessible, openTab, shardRow, token, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";

const SHARD = "sample_train_000000.bin";

interface Hub {
  url: string;
  /** What it has for GPT-NeoX, if anything. */
  tokenizer: Buffer | null;
  requests: number;
}

const test = base.extend<{ hub: Hub }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  hub: async ({}, use) => {
    const hub: Hub = { url: "", tokenizer: null, requests: 0 };
    const server = createServer(({ url }, response) => {
      hub.requests += 1;
      const body = url?.startsWith(`/${NEOX}/`) && url.endsWith("/tokenizer.json") ? hub.tokenizer : null;
      response.writeHead(body ? 200 : 404, { "x-repo-commit": "a".repeat(40), etag: `"${"b".repeat(40)}"` }).end(body);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    hub.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await use(hub);
    server.close().closeAllConnections();
  },
  env: ({ hub }, use) => use({ HF_ENDPOINT: hub.url, HF_HUB_OFFLINE: "", HF_TOKEN: "", no_proxy: "127.0.0.1" }),
});

const offer = (page: Page) => page.getByRole("button", { name: "Use GPT-NeoX", exact: true });

test("with no tokenizer nothing says OK, and every view offers the likely one", async ({ app, page, scratch, hub }) => {
  await drop(page, writeFile(join(scratch, SHARD), NEOX_SHARD));
  await expect(verdict(page).getByRole("heading")).toHaveText(/^Unverified/);
  await expect(verdict(page)).toContainText("skipped because the tokenizer is unknown");
  await expect(shardRow(page, SHARD)).toContainText("Unverified");
  await expect(page.getByRole("navigation").getByRole("img", { name: "Unverified" })).toBeVisible();
  await expect(page.getByRole("img", { name: "OK", exact: true })).toHaveCount(0);
  await expect(page.getByRole("status").filter({ has: offer(page) })).toContainText(/token pairs.+may download/);
  await expectAccessible(app, page);
  await openTab(page, "Browse");
  await expect(offer(page)).toBeVisible();

  await openTab(page, "Checks");
  await expect(offer(page)).toBeVisible();
  await expect(headline(page)).toHaveText(/^Unverified/);
  await expect(check(page, "garbled-text")).toContainText("could not be checked");
  await expectAccessible(app, page);
  await saveReport(app, page, join(scratch, "report.html"));
  await expect(() =>
    expect(readFileSync(join(scratch, "report.html"), "utf8")).toMatch(/Unverified[\s\S]+Pass --tokenizer/),
  ).toPass();
  expect(hub.requests).toBe(0);
});

test("errors do not hide that checks were skipped", async ({ page, scratch }) => {
  writeFile(join(scratch, "set", SHARD), NEOX_SHARD);
  writeFile(join(scratch, "set", "sample_train_000001.bin"), "<!DOCTYPE html>");
  await drop(page, join(scratch, "set"));
  await expect(verdict(page)).toContainText(/^1 error.+skipped because the tokenizer is unknown/);
  await expect(shardRow(page, SHARD)).toContainText("Unverified");
  await openTab(page, "Checks");
  await expect(page.getByRole("tabpanel").getByRole("status")).toContainText(
    "skipped because the tokenizer is unknown",
  );
});

test("one click fetches the candidate, and a failed download says so", async ({ page, scratch, hub }) => {
  await drop(page, writeFile(join(scratch, "set", SHARD), NEOX_SHARD));
  await offer(page).click();
  await expect(page.getByRole("alert")).toContainText(/GPT-NeoX could not be loaded.+no such tokenizer/);
  await expect(verdict(page)).toContainText("Unverified");

  const words = Array.from({ length: 50_275 }, (_, index) => `w${index + 2}`);
  hub.tokenizer = readFileSync(writeWordTokenizer(join(scratch, "words.json"), words));
  await offer(page).click();
  await expect(page.getByRole("button", { name: `Tokenizer: ${NEOX}` })).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
  await expect(verdict(page)).toContainText("checks passed");
  await expect(verdict(page)).not.toContainText(/Unverified|unknown/);
  await openTab(page, "Browse");
  await expect(token(page, 1)).toContainText(`w${readShard(join(scratch, "set", SHARD))[1]}`);
});

test("no tokenizer that the ids exceed is offered", async ({ page, scratch }) => {
  const ids = readShard(writeFile(join(scratch, SHARD), NEOX_SHARD));
  const others = ["Choose a file…", "Enter a name…", "Separator token…"];
  const neox = ["GPT-NeoX (may download)", "GPT-NeoX for OLMo (may download)"];
  for (const [highest, offered] of [
    [50_256, [...neox, "GPT-2 (built in)"]],
    [50_257, neox],
    [60_000, []],
  ] as const) {
    await drop(page, writeShard(join(scratch, `${highest}.bin`), [...ids.map((id) => Math.min(id, 50_256)), highest]));
    await expect(shardRow(page, `${highest}.bin`)).not.toContainText("Not checked");
    await page.getByRole("button", { name: "Tokenizer: none" }).click();
    await expect(page.getByRole("menuitem")).toHaveText([...offered, ...others]);
    await page.keyboard.press("Escape");
  }
  await expect(page.getByRole("button", { name: /^Use (?!a regular expression)/ })).toBeHidden();
});
