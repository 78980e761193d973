// The browser's own Back, reload and address follow the place.
import { basename, join } from "node:path";
import type { Page } from "@playwright/test";
import { greetings, writeJsonl, writeShard } from "../window/data.ts";
import { find, tally } from "../window/find.ts";
import { goToToken, openTab, startButton, token, verdict } from "../window/fixture.ts";
import { walk } from "../window/walk.ts";
import { button, clickMenu, expect, open, picker, test } from "./fixture.ts";

const tab = (page: Page) => page.getByRole("tab", { selected: true });

test("the browser's Back and ours move through one history, also after a reload", async ({ page, server, data }) => {
  writeShard(join(data, "a.bin"), greetings(100));
  writeJsonl(join(data, "news.jsonl"), [{ text: "Hello" }]);
  await page.goto(server.url);
  await open(page, "a.bin");
  await expect(verdict(page)).toBeVisible();
  await find(page, "world");
  await goToToken(page, 5000);
  await open(page, "news.jsonl");
  await expect(startButton(page)).toBeVisible();
  await page.goBack();
  await expect(token(page, 5000)).toHaveAttribute("data-marked");
  await page.reload();
  await expect(token(page, 5000)).toHaveAttribute("data-marked");
  await button(page, "Back").click();
  await expect(tally(page)).toHaveText("1 of 3,300 hits");
  await page.goBack();
  await expect(tab(page)).toHaveText("Overview");
  await page.goBack();
  await expect(button(page, "Open files…")).toBeVisible();
  await page.goForward();
  await expect(tab(page)).toHaveText("Overview");
});

test("a link has no token, and opens in a new tab, in this one, and once the token is given", async ({
  page,
  context,
  browser,
  server,
  data,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  writeShard(join(data, "a.bin"), greetings(100));
  await page.goto(server.url);
  await open(page, "a.bin");
  await openTab(page, "Browse");
  await goToToken(page, 5000);
  await clickMenu(page, "Edit", "Copy Link");
  const copied = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(copied).toContain("at=5000");
  const link = await copied();
  await expect(page).toHaveURL(/at=5000/);
  expect(link + page.url()).not.toContain(server.token);

  const second = await context.newPage();
  await second.goto(link);
  await expect(token(second, 5000)).toHaveAttribute("data-marked");
  await second.goto(link.replace("5000", "8000"));
  await expect(token(second, 8000)).toHaveAttribute("data-marked");
  await second.goBack();
  await expect(token(second, 5000)).toHaveAttribute("data-marked");

  const stranger = await browser.newPage();
  await stranger.goto(link);
  await expect(stranger.getByRole("heading")).toHaveText("This page needs the server's access token");
  await stranger.evaluate((url) => location.assign(url), server.url);
  await expect(token(stranger, 5000)).toHaveAttribute("data-marked");
  await stranger.close();
});

test("eighteen pages that lose the tunnel at once all come back as they were", async ({ context, tunnel }) => {
  const pages: Page[] = [];
  for (let count = 0; count < 18; count++) {
    const page = await context.newPage();
    await page.goto(tunnel.url);
    await button(page, "Playground").click();
    await page.getByRole("textbox").fill(`typed ${count}`);
    pages.push(page);
  }
  tunnel.cut();
  for (const page of pages) await expect(page.getByText("Reconnecting")).toBeVisible();
  tunnel.mend();
  for (const [count, page] of pages.entries()) {
    await expect(page.getByText("Reconnecting")).toBeHidden();
    await page.getByRole("textbox").pressSequentially("!");
    await expect(page.getByTestId("encoded-ids")).toContainText("0");
    await expect(page.getByRole("textbox")).toHaveValue(new RegExp(`typed ${count}`));
  }
});

test("on a random walk, what is shown belongs to the current dataset and query", async ({ page, server, data }) => {
  async function pick(item: string, path: string): Promise<void> {
    await clickMenu(page, "File", item);
    await picker(page).getByRole("combobox").fill(path);
    await page.keyboard.press("Enter");
  }
  await page.goto(server.url);
  await walk(page, data, 2, {
    open: async (path) => {
      await pick("Open Folder…", `${path}/`);
      await button(page, `Open ${basename(path)}`).click();
    },
    chooseTokenizer: (path) => pick("Choose Tokenizer…", path),
    travel: (way) => (way === "back" ? page.goBack() : page.goForward()),
  });
});
