import { join } from "node:path";
import { GPT2, greetings, writeEndlessSet, writeShard } from "./data.ts";
import { find, findField, results, tally } from "./find.ts";
import { clickMenu, expect, faults, figure, openTab, stream, test, token } from "./fixture.ts";
import { drop, resize } from "./launch.ts";
import { browseSample, button, clipboardText, goTo, inspector, SAMPLE_TEXTS } from "./sample.ts";

const occurrences = (pattern: RegExp): number => SAMPLE_TEXTS.join("\0").match(pattern)?.length ?? 0;

test("text is found inside and across tokens, counted exactly, and stepped through", async ({ app, page, scratch }) => {
  await browseSample(app, page);
  await openTab(page, "Overview");
  await find(page, "he li");
  const count = occurrences(/he li/g);
  await expect(tally(page)).toHaveText(`1 of ${count} hits`);
  await expect(results(page).getByRole("option").first().locator("mark")).toHaveText("he li");
  await expect(stream(page).locator("[data-hit][data-marked]")).toHaveText([/he$/, /^ li/]);
  await page.keyboard.press("Enter");
  await expect(tally(page)).toHaveText(`2 of ${count} hits`);
  await clickMenu(app, "previous-hit");
  await expect(tally(page)).toHaveText(`1 of ${count} hits`);
  await button(page, "Previous hit").click();
  await expect(tally(page)).toHaveText(`${count} of ${count} hits`);

  await find(page, "SZCZEPAN");
  await expect(tally(page)).toHaveText("0 hits");
  await button(page, "Match case").click();
  await expect(tally(page)).toContainText(`1 of ${occurrences(/szczepan/gi)} hit`);
  await results(page).getByRole("button", { name: "Copy as command" }).click();
  const folder = join(scratch, "user-data", "sample-shards");
  await expect.poll(() => clipboardText(app)).toBe(`shardscope search ${folder} --ignore-case SZCZEPAN`);

  await find(page, ".\n\n");
  await expect(tally(page)).toHaveText(`1 of ${occurrences(/\.\n\n/g)} hits`);
  await button(page, "Search by ids").click();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("Enter ids");
  await find(page, `[${GPT2.separator}]`);
  await expect(tally(page)).toHaveText(`1 of ${SAMPLE_TEXTS.length} hits`);

  await resize({ app, page }, 1024, 700);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect(await faults(page)).toEqual([]);
  }
  await page.keyboard.press("Escape");
  await expect(results(page)).toBeHidden();
  await expect(stream(page).locator("[data-hit]")).toHaveCount(0);
});

test("hits past the first page are listed once each, and found from wherever the view is", async ({
  app,
  page,
  scratch,
}) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(100)));
  await expect(button(page, "Tokenizer: gpt2")).toBeVisible();
  // "Hello world." has three, two of them in one token, and the second page of 500 ends between those two.
  await find(page, "l");
  await expect(tally(page)).toHaveText("1 of 9,900 hits");
  for (const listed of ["1000", "1500"]) {
    await button(page, "List more").click();
    await expect(results(page).getByRole("option").first()).toHaveAttribute("aria-setsize", listed);
  }
  await results(page)
    .getByRole("listbox")
    .evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await results(page).locator('[aria-posinset="1500"]').click();
  // The 500th " world" is the fifth of document 15.
  await expect(inspector(page)).toContainText("position 1,514");
  await button(page, "Next hit").click();
  await expect(tally(page)).toHaveText("1,501 of 9,900 hits");
  await expect(inspector(page)).toContainText("position 1,516");

  await goTo(page, "9000");
  await expect(token(page, 9001)).toHaveAttribute("data-hit");
  await expect(token(page, 9003)).not.toHaveAttribute("data-hit");
  await clickMenu(app, "next-hit");
  await expect(inspector(page)).toContainText("position 9,001");
  await expect(button(page, "List from the start")).toBeVisible();
  await clickMenu(app, "previous-hit");
  await expect(inspector(page)).toContainText("position 8,998");
  await button(page, "List from the start").click();
  await expect(tally(page)).toHaveText("1 of 9,900 hits");
});

test("hits come while the search runs, and a cancelled one claims no total", async ({ app, page, scratch }) => {
  await drop(page, writeEndlessSet(join(scratch, "set")));
  const scan = page.getByRole("region", { name: "Scanning set" });
  await scan.getByRole("button", { name: "Copy as command" }).click();
  await expect.poll(() => clipboardText(app)).toBe(`shardscope validate ${join(scratch, "set")}`);
  await scan.getByRole("button", { name: "Cancel" }).click();
  await expect(scan).toBeHidden();
  await find(page, "lo wor");
  await expect(tally(page)).toHaveText(/^[\d,]+ hits so far$/);
  await expect(results(page).getByRole("option").first()).toContainText("Hello world");
  await button(page, "Cancel").click();
  await expect(tally(page)).toHaveText(/^Stopped after [\d,]+ hits$/);
});

test("Find takes text after a click on a token, and its refusal covers nothing and goes with Escape", async ({
  page,
  scratch,
}) => {
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(100)));
  await figure(page, "Vocabulary use").click();
  await page.getByRole("searchbox").fill("·world");
  await button(page, "·world").click();
  await expect(findField(page)).toHaveValue("995");
  await expect(tally(page)).toHaveText("1 of 3,300 hits");
  await button(page, "Previous hit").click();
  await expect(tally(page)).toHaveText("3,300 of 3,300 hits");
  await find(page, "Hello w");
  await expect(results(page)).toContainText("Hello·w1 of 3,300 hits");

  await button(page, "Search by ids").click();
  await page.keyboard.press("Enter");
  const refusal = page.getByRole("alert");
  const [above, below] = [await refusal.boundingBox(), await page.getByRole("tabpanel").boundingBox()];
  expect((above?.y ?? 0) + (above?.height ?? 0)).toBeLessThanOrEqual(below?.y ?? 0);
  await page.keyboard.press("Escape");
  await expect(refusal).toBeHidden();
  await page.keyboard.press("Enter");
  await button(page, "Find it as text").click();
  await expect(tally(page)).toHaveText("1 of 3,300 hits");

  await button(page, "Search by ids").click();
  await drop(page, writeShard(join(scratch, "b.bin"), greetings(2)));
  await expect(findField(page)).toHaveAttribute("placeholder", "Find text");
  await expect(findField(page)).toHaveValue("");
});

test("decomposed text is found and marked in composed data", async ({ app, page }) => {
  await browseSample(app, page);
  await find(page, "ż".normalize("NFD"));
  await expect(tally(page)).toHaveText(`1 of ${occurrences(/ż/g)} hits`);
  await expect(stream(page).locator("[data-hit][data-marked]").first()).toContainText("ż");
});

test("a regular expression is found, marked, grouped by document, and kept through a reload", async ({ app, page }) => {
  await browseSample(app, page);
  await findField(page).focus();
  await button(page, "Use a regular expression").click();
  await find(page, "(light");
  await expect(results(page).getByRole("alert")).toContainText("unclosed group");
  await find(page, "li(ght|t)");
  await expect(tally(page)).toHaveText(`1 of ${occurrences(/li(ght|t)/g)} hits`);
  await expect(stream(page).locator("[data-hit][data-marked]").first()).toContainText("li");
  await button(page, "Group by document").click();
  const documents = SAMPLE_TEXTS.filter((text) => /li(ght|t)/.test(text)).length;
  await expect(tally(page)).toHaveText(`1 of ${documents} documents`);
  await expect(results(page).getByRole("option").first()).toContainText(/^doc \d+ hits?/);
  await page.reload();
  await expect(tally(page)).toContainText(`${documents} documents`);
  await button(page, "List the documents").click();
  await expect(page.getByRole("tabpanel").locator(".table-foot")).toContainText(
    `${documents} of ${SAMPLE_TEXTS.length}`,
  );
});
