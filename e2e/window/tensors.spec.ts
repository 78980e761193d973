import { readFileSync } from "node:fs";
import { join } from "node:path";
import { npy, safetensors } from "../cli/tensor-files.ts";
import { greetings, writeFile, writeShard } from "./data.ts";
import { beginArchive, clickMenu, expect, faults, figure, openTab, stream, test } from "./fixture.ts";
import { drop } from "./launch.ts";

const counting = (length: number) => Float32Array.from({ length }, (_, at) => (at === 1 ? Number.NaN : at / 2));

test("a float tensor opens as a grid with its summary", async ({ page, scratch }) => {
  await drop(page, writeFile(join(scratch, "w.npy"), npy("<f4", [4, 100, 50], counting(20_000))));
  await expect(figure(page, "Maximum")).toContainText("9999.5");
  await expect(figure(page, "NaN")).toContainText("NaN1");
  await expect(page.getByRole("tab", { name: "Browse" })).toHaveCount(0);
  const grid = page.getByRole("region", { name: "Values" });
  await expect(grid.getByRole("row").nth(1)).toContainText("0, 00NaN1");
  await page.getByLabel("Go to index").fill("2, 7, 30");
  await page.keyboard.press("Enter");
  await expect(grid.locator("[data-marked]")).toHaveText("5190");
  await grid.press("End");
  await expect(grid.getByRole("cell").last()).toHaveText("9999.5");
  expect(await faults(page)).toEqual([]);
  await page.getByRole("button", { name: "Export dataset" }).click();
  await expect(page.getByRole("dialog")).toContainText("--format stream --compress");
});

test("a tensor is chosen from its file, and a headerless file is read as told", async ({ page, scratch }) => {
  const tensors = { w: ["F32", [4], counting(4)], ids: ["I32", [300], Int32Array.from(greetings(3))] };
  await drop(page, writeFile(join(scratch, "m.safetensors"), safetensors(tensors)));
  await page.getByLabel("Tensor", { exact: true }).selectOption("ids");
  await expect(figure(page, "Maximum")).toContainText("50256");
  await openTab(page, "Browse");
  await expect(stream(page)).toContainText("Hello world.");

  await drop(page, writeFile(join(scratch, "a.bin"), Buffer.from(counting(6).buffer)));
  await page.getByRole("button", { name: "Read as…" }).click();
  await page.getByLabel("Element type").selectOption("float32");
  await page.getByLabel("Shape").fill("2, 3");
  await page.getByRole("button", { name: "Read", exact: true }).click();
  await expect(page.getByRole("region", { name: "Values" }).getByRole("row").nth(2)).toHaveText("11.522.5");
});

test("Export archives a set, which can be browsed and restored", async ({ app, page, scratch }) => {
  const original = writeShard(join(scratch, "set", "a_train_000000.bin"), greetings(500));
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const submit = (name: string) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await drop(page, join(scratch, "set"));
  for (const isRepeat of [false, true]) {
    await beginArchive(page);
    await expect(page.getByRole("dialog")).toContainText("--format stream --compress");
    expect(await faults(page)).toEqual([]);
    await submit("Export");
    if (isRepeat) await submit("Replace");
    await expect(page.getByText(`Exported 1 file to ${join(scratch, "set-archive")}`)).toBeVisible();
  }
  await press("Open");
  await expect(page.getByRole("navigation")).toContainText("a_train_000000.stream");
  await openTab(page, "Browse");
  await expect(stream(page)).toContainText("Hello world.");
  await clickMenu(app, "export");
  await page.getByLabel("Output folder").fill(join(scratch, "back"));
  await submit("Export");
  await expect(page.getByText(`Exported 1 file to ${join(scratch, "back")}`)).toBeVisible();
  expect(readFileSync(join(scratch, "back", "a_train_000000.bin")).equals(readFileSync(original))).toBe(true);
});
