// Back, reload, links and commands, which all follow from the place.
import { execSync } from "node:child_process";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { shellWord } from "../../main/presentation/command.ts";
import { greetings, writeShard } from "./data.ts";
import { find, findField, results, tally } from "./find.ts";
import { answerDialog, clickMenu, expect, figure, goToToken, openTab, stream, test, token } from "./fixture.ts";
import { drop, launch, root } from "./launch.ts";
import { browseSample, button, clipboardText, goTo, inspector, SAMPLE_TEXTS } from "./sample.ts";
import { walk } from "./walk.ts";

const tab = (page: Page) => page.getByRole("tab", { selected: true });

test("Back returns to the list that led to a position, and each figure is a step", async ({ page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(1200)));
  await expect(figure(page, "Tokens")).toContainText("120,000 in 1 shard");
  await expect(figure(page, "Documents")).toContainText("1,200");
  for (const name of ["Tokens", "Documents", "Bytes per token", "Vocabulary use", "Entropy"]) {
    await figure(page, name).click();
    await expect(tab(page)).not.toHaveText("Overview");
    await button(page, "Back").click();
    await expect(tab(page)).toHaveText("Overview");
  }
  await find(page, "Hello");
  await results(page).getByRole("option").nth(2).click();
  await find(page, "world");
  await expect(tally(page)).toHaveText("1 of 39,600 hits");
  await button(page, "Back").click();
  await expect(tally(page)).toHaveText("3 of 39,600 hits");
  await expect(findField(page)).toHaveValue("Hello");
  await expect(token(page, 7)).toBeVisible();
  await button(page, "Forward").click();
  await expect(tally(page)).toHaveText("1 of 39,600 hits");
});

test("Back returns to the finding that was followed, far down its list", async ({ page, scratch }) => {
  for (let number = 10; number < 25; number++) {
    writeShard(join(scratch, "set", `a_train_0000${number}.bin`), [...greetings(number), 60_000, ...greetings(1)]);
  }
  await drop(page, join(scratch, "set"));
  await openTab(page, "Checks");
  await page.getByRole("listitem", { name: "id-out-of-range" }).getByRole("button").click();
  const list = page.getByRole("region", { name: "Findings" });
  const last = list.getByRole("article").filter({ hasText: "a_train_000024.bin" });
  await expect(async () => {
    await list.press("End");
    await expect(last).toBeInViewport({ timeout: 500 });
  }).toPass();
  await last.getByRole("button").click();
  await expect(inspector(page)).toContainText("60000");
  await button(page, "Back").click();
  await expect(last).toBeInViewport();
});

test("a reload keeps the place and the way back", async ({ page, scratch }) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(100)));
  await figure(page, "Entropy").click();
  await find(page, "world");
  await results(page).getByRole("option").nth(3).click();
  await page.reload();
  await expect(tally(page)).toHaveText("4 of 3,300 hits");
  await expect(token(page, 11)).toHaveAttribute("data-marked");
  await button(page, "Back").click();
  await expect(tab(page)).toHaveText("Tokens");
});

test("a link opens its place in this window and in a new one, and a command prints it", async ({
  app,
  page,
  scratch,
}) => {
  const shard = writeShard(join(scratch, "my set & more", "a.bin"), greetings(100));
  await drop(page, shard);
  await openTab(page, "Browse");
  await goToToken(page, 7001);
  await page.keyboard.press("Shift+ArrowRight");
  await clickMenu(app, "copy-command");
  await expect.poll(() => clipboardText(app)).toBe(`shardscope show '${shard}' --at 7001 --count 2`);
  const program = [process.execPath, join(root, "out", "cli", "shardscope.cjs")].map(shellWord).join(" ");
  expect(String(execSync(`${(await clipboardText(app)).replace("shardscope", program)} --no-cache`))).toBe(
    "Hello world\n",
  );
  await button(page, "Copy link").click();
  await expect.poll(() => clipboardText(app)).toMatch(/^shardscope:\S+at=7001&count=2$/);
  const link = await clipboardText(app);

  await clickMenu(app, "close");
  await clickMenu(app, "open-link");
  for (const text of [link.replace("7001", "soon"), link]) {
    await page.getByRole("textbox", { name: "Link" }).fill(text);
    await page.keyboard.press("Enter");
    if (text !== link) await expect(page.getByRole("alert")).toContainText('"at" cannot be "soon"');
  }
  await expect(inspector(page)).toContainText("positions 7,001 – 7,002");

  writeShard(shard, greetings(1));
  const colleague = await launch(join(scratch, "colleague"), [link]);
  await expect(colleague.page.getByText("The link is to token 7,001, and this dataset has only 100.")).toBeVisible();
  await expect(token(colleague.page, 99)).toBeVisible();
  await colleague.app.close();
});

test("Copy document gives the text of the document that was gone to", async ({ app, page }) => {
  await browseSample(app, page);
  await goTo(page, "doc 1");
  await expect(page.getByTestId("document")).toContainText("Document 1 ");
  await button(page, "Copy document").click();
  await expect(page.getByRole("img", { name: "Copied" })).toBeVisible();
  const copied = await clipboardText(app);
  expect(SAMPLE_TEXTS).toContain(copied);
  await expect(token(page, Number(await stream(page).locator("[data-marked]").getAttribute("data-at")) + 1)).toHaveText(
    /^\w+/.exec(copied)?.[0] ?? "",
  );
});

test("on a random walk, what is shown belongs to the current dataset and query", async ({ app, page, scratch }) => {
  await walk(page, scratch, 1, {
    open: (path) => drop(page, path),
    async chooseTokenizer(path) {
      await answerDialog(app, "openFile", path);
      await clickMenu(app, "choose-tokenizer");
    },
    travel: (way) => clickMenu(app, way),
  });
});
