import { join } from "node:path";
import type { Page } from "@playwright/test";
import { GPT2, GPT2_FILE, greetings, writeJsonl, writeShard, writeSparseShard } from "./data.ts";
import { expect, goToToken, openTab, startButton, stream, test, token } from "./fixture.ts";
import { drop, resize } from "./launch.ts";

async function browse(page: Page, path: string, useGpt2 = true): Promise<void> {
  await drop(page, path);
  await openTab(page, "Browse");
  if (!useGpt2) return;
  await drop(page, GPT2_FILE);
  await expect(page.getByRole("button", { name: "Tokenizer: gpt2" })).toBeVisible();
  await expect(page.getByRole("main")).toHaveAttribute("aria-busy", "false");
}

async function dragThumb(page: Page, toY: number): Promise<void> {
  await page.getByRole("scrollbar").locator(".thumb").hover();
  await page.mouse.down();
  await page.mouse.move(1000, toY, { steps: 5 });
  await page.mouse.up();
}

test("a sparse shard over 4 GiB scrolls to its last token and back to its first", async ({ page, scratch }) => {
  const tokens = 1_200_000_000;
  const tail = [GPT2.separator, GPT2.hello, GPT2.world];
  await browse(page, writeSparseShard(join(scratch, "huge_train_000000.bin"), tokens, greetings(1), tail));
  await expect(token(page, 1)).toHaveText("Hello");

  await dragThumb(page, 2000);
  await expect(token(page, tokens - 1)).toHaveText("world");
  await expect(token(page, tokens - 1)).toBeInViewport({ ratio: 1 });
  await token(page, tokens - 1).hover();
  await expect(page.getByRole("tooltip")).toContainText("id 995");
  await expect(page.getByRole("tooltip")).toContainText("position 1,199,999,999");

  await stream(page).press("Home");
  await expect(token(page, 0)).toBeInViewport({ ratio: 1 });
  await stream(page).press("End");
  await expect(token(page, tokens - 1)).toBeInViewport({ ratio: 1 });
  await goToToken(page, 2 ** 30 + 5);
  await expect(token(page, 2 ** 30 + 5)).toHaveText("!");
  await dragThumb(page, 0);
  await expect(token(page, 0)).toBeInViewport({ ratio: 1 });
});

test("wheel and keys move the text by exactly what was asked, up as well as down", async ({ app, page, scratch }) => {
  const endlessLine = Array(20_000).fill(GPT2.the);
  await browse(page, writeShard(join(scratch, "a.bin"), [...greetings(100), ...endlessLine, ...greetings(100)]));
  const top = async (at: number) => (await token(page, at).boundingBox())?.y;
  for (const at of [5121, 20_480]) {
    await goToToken(page, at);
    const start = (await top(at)) ?? Number.NaN;
    await token(page, at).hover();
    await page.mouse.wheel(0, -110);
    await expect.poll(() => top(at)).toBe(start + 110);
    await stream(page).press("ArrowDown");
    await expect.poll(() => top(at)).toBe(start + 88);
    await page.mouse.wheel(0, -4400);
    await expect(token(page, at)).toBeHidden();
    await page.mouse.wheel(0, 4488);
    await expect.poll(() => top(at)).toBe(start);
  }
  await stream(page).press("ArrowRight");
  await expect(page.getByRole("status", { name: "Selected token" })).toContainText("position 20,481");

  await resize({ app, page }, 1024, 700);
  await expect(token(page, 20_480)).toBeInViewport();
  await openTab(page, "Overview");
  await openTab(page, "Browse");
  await expect(token(page, 20_480)).toBeInViewport();

  await page.getByLabel("Go to token").fill("40000");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toHaveText("Enter a position from 0 to 39,999");
});

test("every script comes back whole, and markup and bidi controls stay text", async ({ page, scratch }) => {
  const scripts = ["Zażółć gęślą jaźń", "雨停了以后", "مكتبة صغيرة", "👨‍👩‍👧‍👦 🇵🇱"];
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const records = [...scripts, markup, "safe\u202eevil\u001b[2J", "wide ".repeat(20) + "雨".repeat(300)];
  await drop(
    page,
    writeJsonl(
      join(scratch, "x\u202egnp.jsonl"),
      records.map((text) => ({ text })),
    ),
  );
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Tokenize x⟨U+202E⟩gnp.jsonl");
  await startButton(page).click();
  await openTab(page, "Browse");

  for (const text of [...scripts, markup, "safe⟨U+202E⟩evil␛[2J"]) await expect(stream(page)).toContainText(text);
  await expect(stream(page).locator("img, b")).toHaveCount(0);
  await expect(stream(page).locator('[data-kind="invalid"]')).toHaveCount(0);
  await expect(stream(page).locator('[data-kind="separator"]')).toHaveCount(records.length);
  await expect(stream(page).locator('[dir="rtl"]')).toHaveText("مكتبة صغيرة");
  expect(await page.locator("body").textContent()).not.toContain("\u202e");
  const overflowing = await stream(page)
    .locator(".line")
    .evaluateAll((lines) => lines.filter((line) => line.scrollWidth > line.clientWidth).length);
  expect(overflowing).toBe(0);
});

test("invalid bytes and unknown ids are drawn, not dropped", async ({ page, scratch }) => {
  await browse(page, writeShard(join(scratch, "a.bin"), [...greetings(1), GPT2.byteE2, GPT2.world, 60_000, GPT2.stop]));
  await expect(stream(page).locator('[data-kind="invalid"]')).toHaveText("‹E2›");
  await expect(stream(page).locator('[data-kind="unknown"]')).toHaveText("‹id 60000›");
  await expect(stream(page).getByRole("img", { name: "Error" })).toBeVisible();
});

test("without a tokenizer, ids are shown and one is asked for", async ({ page, scratch }) => {
  await browse(page, writeSparseShard(join(scratch, "a.bin"), 100, [128_000, 99_999, GPT2.hello], [7]), false);
  await expect(token(page, 1)).toHaveText("99999");
  await expect(page.getByText("Which tokenizer wrote these shards?")).toBeVisible();
  await expect(page.getByRole("button", { name: "Use GPT-2" })).toBeHidden();
  await drop(page, GPT2_FILE);
  await expect(token(page, 2)).toHaveText("Hello");
});
