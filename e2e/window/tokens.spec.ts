import { execSync } from "node:child_process";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { shellWord } from "../../main/presentation/command.ts";
import { countsOf, distance, documentLengths, kindOf, parseCsv, ranked } from "../cli/oracle.ts";
import { GPT2, greetings, writeShard } from "./data.ts";
import { answerDialog, clickMenu, expect, faults, figure, openTab, stream, test, token } from "./fixture.ts";
import { drop, resize, root } from "./launch.ts";
import { clipboardText } from "./sample.ts";
import { exportTo, openSampleShards, spelled, written } from "./sample-shards.ts";

const chart = (page: Page, name: string): Locator => page.getByRole("figure", { name });
const rows = (page: Page): Locator => page.getByRole("tabpanel").locator("tbody tr");
const hits = (page: Page): Locator => page.getByRole("region", { name: "Search results" });

async function openPane(page: Page, name: string): Promise<void> {
  await openTab(page, "Tokens");
  await page.getByRole("radio", { name }).click();
}

/** Points at the middle of a chart, clicks, and gives the numbers that its tooltip matched. */
async function pick(page: Page, name: string, said: RegExp): Promise<number[]> {
  await openPane(page, "Distributions");
  await chart(page, name).getByRole("application").hover();
  const tip = chart(page, name).getByRole("status");
  await expect(tip).toContainText(said);
  const numbers = said.exec(await tip.innerText())?.slice(1) ?? [];
  await chart(page, name).getByRole("application").click();
  return numbers.map((number) => Number(number.replaceAll(",", "")));
}

test("each chart leads to the text behind it", async ({ page, scratch }) => {
  const { ids } = await openSampleShards(page, scratch);
  for (const name of ["Most frequent", "Rank against frequency", "Cumulative coverage"]) {
    const [id = 0, count = 0] = await pick(page, name, /id (\d+)\s*([\d,]+) occurrence/);
    expect(count).toBe(countsOf(ids).get(id));
    await expect(hits(page)).toContainText(new RegExp(`\\b${count} hits?`));
  }

  const [shortest = 0, longest = 0, documents] = await pick(page, "Document lengths", /(\d+) to (\d+) tokens\s*(\d+)/);
  expect(documentLengths(ids).filter((length) => length >= shortest && length <= longest)).toHaveLength(
    documents ?? -1,
  );
  await expect(page.getByRole("tabpanel").locator(".table-foot")).toContainText(new RegExp(`^${documents} of `));
  await openTab(page, "Tokens");

  for (const name of ["Entropy along", "Drift along"]) {
    const [at = 0] = await pick(page, name, /Tokens ([\d,]+) to/);
    await expect(token(page, at)).toHaveAttribute("data-marked");
  }

  const [first = 0, last = 0] = await pick(page, "Frequency by id", /Ids (\d+) to (\d+)/);
  const tally = hits(page).getByRole("status");
  await expect(tally).toHaveText(new RegExp(`(^| )${ids.filter((id) => id >= first && id <= last).length} hits?$`));

  await openPane(page, "Distributions");
  await page.getByRole("button", { name: "Digits" }).click();
  await expect(tally).toHaveText(new RegExp(`(^| )${ids.filter((id) => kindOf(id) === "digits").length} hits$`));
});

test("a chart can be read and followed by keyboard", async ({ page, scratch }) => {
  const { ids } = await openSampleShards(page, scratch);
  const [id, count] = ranked(ids)[1] ?? [];
  await openTab(page, "Tokens");
  await chart(page, "Most frequent").getByRole("application").press("ArrowRight");
  await expect(chart(page, "Most frequent").getByRole("status")).toContainText(`id ${id}`);
  await page.keyboard.press("Enter");
  await expect(hits(page)).toContainText(`${count} hits`);
});

test("the whole vocabulary scrolls, filters and sorts, and a row lists its occurrences", async ({ page, scratch }) => {
  const { ids } = await openSampleShards(page, scratch);
  const counts = countsOf(ids);
  await openPane(page, "Vocabulary");
  await expect(page.getByText(`50,257 ids, counted over ${spelled(ids.length)} tokens.`)).toBeVisible();
  await expect(rows(page).first().getByRole("cell")).toContainText((ranked(ids)[0] ?? []).map(String));
  await page.getByRole("columnheader", { name: "Id", exact: true }).getByRole("button").click();
  await page.getByRole("region", { name: "Vocabulary" }).press("End");
  await expect(rows(page).last()).toContainText("50256<|endoftext|>");
  await rows(page).last().getByRole("button").click();
  await expect(hits(page)).toContainText(`${counts.get(GPT2.separator)} hits`);
  await openTab(page, "Tokens");
  await expect(rows(page).last()).toContainText("50256<|endoftext|>");
  expect(await rows(page).count()).toBeLessThan(100);

  await page.getByLabel("Use", { exact: true }).selectOption("Never used");
  await expect(page.getByText(`${spelled(50257 - counts.size)} ids`)).toBeVisible();
  await page.getByLabel("Filter the vocabulary").fill("no token is this long");
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await page.getByLabel("Filter the vocabulary").fill(" THE");
  await expect(rows(page).first()).toContainText("·the20 74 68 65Latin");
  await rows(page).first().getByText("Latin").click();
  await expect(hits(page)).toContainText(`${counts.get(GPT2.the)} hits`);
  await expect(stream(page)).toBeVisible();
  await openTab(page, "Tokens");
  await expect(page.getByLabel("Filter the vocabulary")).toHaveValue(" THE");
});

test("an export holds every row, equals its command's output, and says when it fails", async ({
  app,
  page,
  scratch,
}) => {
  const { ids } = await openSampleShards(page, scratch);
  await openPane(page, "Vocabulary");
  await exportTo(app, page, join(scratch, "all.json"));
  const all: Array<{ id: number; count: number }> = JSON.parse(await written(join(scratch, "all.json")));
  expect(all).toHaveLength(50257);
  expect(all.filter(({ count }) => count > 0).map(({ id, count }) => [id, count])).toEqual(ranked(ids));

  await page.getByLabel("Filter the vocabulary").fill("-");
  await page.getByLabel("Kind").selectOption("Punctuation");
  await page.getByRole("columnheader", { name: "Token" }).getByRole("button").click();
  await exportTo(app, page, join(scratch, "some.csv"));
  const csv = await written(join(scratch, "some.csv"));
  expect(parseCsv(csv.slice(1)).find(({ id }) => id === "12")?.text).toBe("'-");
  await page.getByRole("button", { name: "Save table" }).click();
  await page.getByRole("menuitem", { name: "Copy as command" }).click();
  const copied = () => clipboardText(app);
  await expect.poll(copied).toContain("shardscope vocabulary");
  const program = [process.execPath, join(root, "out", "cli", "shardscope.cjs")].map(shellWord).join(" ");
  expect(csv).toBe(`\ufeff${execSync(`${(await copied()).replace("shardscope", program)} --no-cache`)}`);

  await exportTo(app, page, join(scratch, "gone", "some.csv"));
  await expect(page.getByRole("alert")).toContainText(/some\.csv cannot be written.+somewhere else/);
});

test("compare starts with train against validation, and takes any shards", async ({ app, page, scratch }) => {
  const { shards, train, val } = await openSampleShards(page, scratch);
  const [, first, second] = shards;
  if (!first || !second) throw new Error("The sample has too few shards");
  const measured = figure(page, "Jensen-Shannon distance");
  await page.getByRole("button", { name: "Compare" }).click();
  await expect(measured).toContainText(distance(train, val).toFixed(4));

  await page.getByRole("button", { name: "Side A: Train" }).click();
  await page.getByRole("button", { name: `Only ${first.file}` }).click();
  await page.getByRole("button", { name: "Side B: Validation" }).click();
  await page.getByRole("checkbox", { name: second.file }).check();
  await page.keyboard.press("Escape");
  await expect(measured).toContainText(distance(first.ids, [...val, ...second.ids]).toFixed(4));

  writeShard(join(scratch, "other", "a.bin"), greetings(9));
  await answerDialog(app, "openDirectory", join(scratch, "other"));
  await page.getByRole("button", { name: "Side B: 2 shards" }).click();
  await page.getByRole("button", { name: "Folder…" }).click();
  await expect(measured).toContainText(distance(first.ids, greetings(9)).toFixed(4));
  await expect(rows(page).filter({ hasText: "15496Hello" })).toContainText("33.0%");
  await exportTo(app, page, join(scratch, "differences.json"));
  expect(JSON.parse(await written(join(scratch, "differences.json")))).toContainEqual(
    expect.objectContaining({ id: GPT2.stop, countA: countsOf(first.ids).get(GPT2.stop), countB: 9 * 33 }),
  );
  await rows(page).getByRole("button", { name: "·the", exact: true }).click();
  await expect(hits(page)).toContainText(`${countsOf([...train, ...val]).get(GPT2.the)} hits`);
});

test("one shard of unknown ids still has charts, and says what the rest needs", async ({ page, scratch }) => {
  await drop(page, writeShard(join(scratch, "letters.bin"), [83, 71, 68, 64, 83]));
  await openTab(page, "Tokens");
  await expect(chart(page, "Most frequent")).toContainText("#83");
  await expect(page.getByText("Choose a tokenizer to group tokens by script.")).toBeVisible();
  await openPane(page, "Vocabulary");
  await expect(rows(page)).toHaveCount(4);
  await openPane(page, "Compare");
  await expect(page.getByText("Nothing to compare with yet")).toBeVisible();
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`the tables, their popups and the playground fit 1024x700 and pass axe in ${colorScheme}`, async ({
    app,
    page,
    scratch,
  }) => {
    await resize({ app, page }, 1024, 700);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.getByRole("button", { name: "Playground" }).click();
    await expect(page.getByTestId("encoded-ids")).toBeVisible();
    expect(await faults(page)).toEqual([]);
    await clickMenu(app, "close");
    await openSampleShards(page, scratch);
    for (const pane of ["Vocabulary", "Compare"]) {
      await openPane(page, pane);
      await expect(rows(page).first().getByRole("button").first()).toBeVisible();
      expect(await faults(page), pane).toEqual([]);
    }
    await page.getByRole("button", { name: "Side A" }).click();
    await expect(page.getByRole("checkbox").first()).toBeVisible();
    expect(await faults(page)).toEqual([]);
  });
}
