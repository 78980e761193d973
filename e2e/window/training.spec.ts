import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { prose } from "../cli/prose.ts";
import { writeSpikedRun } from "../cli/spiked-run.ts";
import { megatronLine } from "../cli/training-logs.ts";
import { greetings, writeFile, writeShard } from "./data.ts";
import { clickMenu, expect, expectAccessible, openTab, stream, test } from "./fixture.ts";
import { drop } from "./launch.ts";
import { button } from "./sample.ts";

const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });
const rowsOf = (page: Page, step: number) =>
  page.getByRole("table", { name: `Rows of step ${step}` }).locator("tbody tr");
const panel = (page: Page) => page.getByRole("tabpanel");

async function type(page: Page, name: string, text: string): Promise<void> {
  await field(page, name).fill(text);
  await page.keyboard.press("Enter");
}

async function openRun(page: Page, scratch: string) {
  const run = writeSpikedRun(scratch, prose(3000));
  await drop(page, run.set);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("web");
  await drop(page, run.log);
  return run;
}

test("a spike leads to its document, and from there to a clean set", async ({ app, page, scratch }) => {
  const { step, document, stepsWithIt } = await openRun(page, scratch);
  await expect(page.getByLabel("Trainer")).toHaveValue("megatron");
  await expect(field(page, "Sequence length")).toHaveAttribute("placeholder", "256");
  const spikes = page.getByRole("list", { name: "Spikes" }).getByRole("button");
  await expect(spikes).toHaveText([new RegExp(`^Step ${step}\\+`)]);
  await spikes.click();
  await expect(panel(page)).toContainText("This step stands out: 1 of 16 rows is odd (loops).");
  await expect(rowsOf(page, step).first()).toContainText("lighthouse");
  await button(page, "All settings").click();
  await expect(page.getByRole("dialog")).toContainText("from the log: data_parallel_size ... 4");
  await expectAccessible(app, page);
  await page.keyboard.press("Escape");

  await rowsOf(page, step).first().getByRole("button").click();
  const part = page.getByRole("listitem").filter({ hasText: `Document ${document.toLocaleString("en")}` });
  await expect(part).toContainText(`crawl.jsonl:${document + 1}`);
  await button(page, "Select the odd documents").click();
  await expect(part.getByRole("checkbox")).toBeChecked();
  await expectAccessible(app, page);

  await part.getByRole("button").click();
  await expect(stream(page)).toContainText("cheap lamps");
  await button(page, "Show steps").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(
    stepsWithIt.map((it) => new RegExp(`^Step ${it}rank`)),
  );
  await button(page, `Step ${step}`).click();
  await expect(part).toBeVisible();

  await button(page, "Clean…").click();
  await expect(page.getByRole("dialog").getByRole("status")).toContainText("3,001 documents = 3,000 kept + 1 removed");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("table", { name: "Documents" }).locator("tbody tr")).toHaveText([/Buy cheap lamps/]);
});

test("keys, Back, reload and a growing log keep to the step", async ({ app, page, scratch }) => {
  const { step, steps, log, stepsWithIt } = await openRun(page, scratch);
  const quiet = [10, 20, 30].find((it) => !stepsWithIt.includes(it) && !stepsWithIt.includes(it - 2)) ?? 0;
  await type(page, "Step", `${quiet}`);
  await expect(rowsOf(page, quiet)).toHaveCount(16);
  await expect(panel(page)).toContainText("Nothing stands out");
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ArrowLeft");
  await expect(rowsOf(page, quiet - 2)).toHaveCount(16);
  await button(page, "Entropy").click();
  const entropies = (
    await rowsOf(page, quiet - 2)
      .locator("td:nth-child(6)")
      .allTextContents()
  ).map(Number);
  expect(entropies).toEqual(entropies.toSorted((a, b) => b - a));

  await page.getByRole("figure", { name: "Loss by step" }).locator(".recharts-reference-dot").hover();
  await expect(page.getByText("Click to open this step")).toBeVisible();
  await page.mouse.down();
  await page.mouse.up();
  await expect(field(page, "Step")).toHaveValue(`${step}`);
  await clickMenu(app, "back");
  await expect(rowsOf(page, quiet - 2)).toHaveCount(16);
  await page.reload();
  await expect(rowsOf(page, quiet - 2)).toHaveCount(16);

  await type(page, "Step", `${steps + 1}`);
  await expect(page.getByRole("alert")).toContainText(`the run ends with step ${steps}`);
  appendFileSync(log, `${megatronLine(steps, steps, steps * 16, 16, Number.NaN)}\n`);
  await button(page, "Read the log again").click();
  await page.getByRole("list", { name: "Spikes" }).getByRole("button", { name: "NaN" }).click();
  await expect(panel(page)).toContainText("Loss NaN or infinite");
  await clickMenu(app, "copy-command");
  await expect
    .poll(() => app.evaluate(({ clipboard }) => clipboard.readText()))
    .toContain(`--log ${log} --step ${steps}`);

  await drop(
    page,
    writeFile(join(scratch, "other.txt"), readFileSync(join(scratch, "crawl.jsonl"), "utf8").slice(0, 999)),
  );
  await expect(page.getByRole("alert")).toContainText("There is no step with a loss");
});

test("with no log, a trainer and a step are enough, and a missing size is asked for by its field", async ({
  page,
  scratch,
}) => {
  await drop(page, writeShard(join(scratch, "a_train_000000.bin"), greetings(200)));
  await openTab(page, "Training");
  await page.getByLabel("Trainer").selectOption("llm.c");
  await type(page, "Step", "2");
  await expect(rowsOf(page, 2)).toHaveCount(4);
  await expect(panel(page)).toContainText("Assumed: accumulation 1, micro-batch 4, seed 42");
  await type(page, "World size", "8");
  await expect(page.getByRole("alert")).toContainText("llm.c needs a whole step");
  await page.getByLabel("Trainer").selectOption("Megatron");
  await expect(page.getByRole("alert")).toContainText("Give it with “Micro-batch”");
});

test("working out an order can be cancelled", async ({ page, scratch }) => {
  await drop(page, writeFile(join(scratch, "nano", "train.bin"), Buffer.from(Uint16Array.from(greetings(200)).buffer)));
  await openTab(page, "Training");
  await page.getByLabel("Trainer").selectOption("nanoGPT");
  await type(page, "Step", "5");
  await expect(rowsOf(page, 5)).not.toHaveCount(0);
  await type(page, "Step", "90M");
  await expect(rowsOf(page, 5)).toHaveCount(0);
  await panel(page).getByRole("button", { name: "Cancel" }).click();
  await button(page, "Start again").click();
  await expect(panel(page)).toContainText("Working out the run's order");
  await type(page, "Accumulation", "1");
  await type(page, "Step", "0");
  await expect(rowsOf(page, 0)).toHaveCount(12);
});
