import { join } from "node:path";
import { bare, megatron } from "../cli/format-files.ts";
import { GPT2, greetings, writeFile } from "./data.ts";
import { expect, faults, figure, openTab, stream, test } from "./fixture.ts";
import { drop } from "./launch.ts";

test("dropping an index opens its pair, whose documents need no separator", async ({ page, scratch }) => {
  const documents = Array.from({ length: 40 }, (_, at) => [GPT2.hello, ...Array(at + 1).fill(GPT2.world), GPT2.stop]);
  for (const [name, bytes] of Object.entries(megatron("web", documents))) writeFile(join(scratch, name), bytes);
  await drop(page, join(scratch, "web.idx"));
  await expect(page.getByRole("navigation")).toContainText("web.bin");
  await expect(figure(page, "Documents")).toContainText("40");
  await expect(page.getByRole("region", { name: "How it is read" })).toContainText("by index");

  await openTab(page, "Browse");
  await expect(stream(page).locator("[data-opens] .position").nth(2)).toHaveText("7");
  await page.getByRole("button", { name: "Next document" }).click();
  await expect(page.getByTestId("document")).toHaveText("Document 1 · 4 tokens");
  expect(await faults(page)).toEqual([]);

  await openTab(page, "Checks");
  await page.getByRole("tabpanel").getByRole("combobox").selectOption("nanotron");
  await page.getByRole("button", { name: "Run again" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("nanotron reads only .ds files");
});

test("a guessed width shows its evidence, and can be changed there", async ({ page, scratch }) => {
  await drop(page, writeFile(join(scratch, "train.bin"), bare(greetings(50), Uint32Array)));
  const evidence = page.getByRole("region", { name: "How it is read" });
  await expect(evidence).toContainText("uint32 A guess: read as 32-bit");
  await evidence.getByRole("button", { name: "Read as…" }).click();
  await page.getByLabel("Element type").selectOption("uint16");
  await page.getByRole("button", { name: "Read", exact: true }).click();
  await expect(evidence).toContainText("uint16 You chose it.");
});
