import { readFileSync } from "node:fs";
import { join } from "node:path";
import { npy, safetensors } from "../cli/tensor-files.ts";
import { GPT2_FILE, greetings, writeFile, writeShard } from "./data.ts";
import { beginArchive, clickMenu, expect, faults, figure, openTab, stream, test } from "./fixture.ts";
import { drop, resize } from "./launch.ts";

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
  await page.getByRole("button", { name: "Use in all views" }).click();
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

test("a model folder opens as its weights, and every tensor of every file can be seen", async ({ page, scratch }) => {
  const model = join(scratch, "model");
  const first = { embed: ["F32", [4], counting(4)], scale: ["F8_E4M3", [3], Uint8Array.of(0x38, 0x7e, 0xc0)] };
  writeFile(join(model, "model-00001-of-00002.safetensors"), safetensors(first));
  writeFile(join(model, "model-00002-of-00002.safetensors"), safetensors({ head: ["F32", [9], counting(9)] }));
  writeFile(join(model, "tokenizer.json"), readFileSync(GPT2_FILE));
  await drop(page, model);
  await page.getByLabel("Tensor", { exact: true }).selectOption("scale");
  await expect(page.getByRole("tabpanel")).toContainText("float8_e4m3fn");
  await expect(figure(page, "Maximum")).toContainText("Maximum448");
  await page.getByLabel("File", { exact: true }).selectOption({ index: 1 });
  await expect(figure(page, "Maximum")).toContainText("Maximum4of");
  await page.getByRole("button", { name: "Back" }).click();
  await expect(figure(page, "Minimum")).toContainText("Minimum-2");
  await openTab(page, "Checks");
  await expect(page.getByRole("tabpanel")).toContainText("13 values in 2 of 3 tensors");

  await drop(page, writeShard(join(scratch, "a.bin"), [83, 71, 68, 64, 83]));
  await expect(page.getByRole("button", { name: "Tokenizer: none" })).toBeVisible();
  await drop(page, model);
  await expect(page.getByRole("region", { name: "First lines" })).toContainText("theat");
  await page.getByRole("button", { name: "Open its weights" }).click();
  await expect(page.getByLabel("Tensor", { exact: true })).toHaveValue("embed");
});

test("long and close values are shown truly, and fit a narrow window", async ({ app, page, scratch }) => {
  await resize({ app, page }, 900, 700);
  await drop(
    page,
    writeFile(join(scratch, "a.npy"), npy("<i8", [3], BigInt64Array.of(2n ** 63n - 1n, -(2n ** 63n), 7n))),
  );
  await openTab(page, "Values");
  await expect(figure(page, "Maximum")).toContainText("9223372036854775807");
  await expect(figure(page, "Minimum")).toContainText("-9223372036854775808");
  await expect(figure(page, "Mean")).toContainText("Mean2of");
  const overflowing = await page
    .locator(".figure")
    .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).length);
  expect([overflowing, await faults(page)]).toEqual([0, []]);

  const close = Float64Array.from({ length: 100 }, (_, at) => 1 + at * 1e-7);
  await drop(page, writeFile(join(scratch, "b.npy"), npy("<f8", [100], close)));
  await expect(figure(page, "Maximum")).toContainText("1.0000099");
  const labels = page.getByLabel("Histogram of the finite values").getByText(/^1\.0000/);
  await expect.poll(async () => new Set(await labels.allTextContents()).size).toBeGreaterThan(3);
});

test("bare ids open under any name, and Read As says when a header overrules it", async ({ app, page, scratch }) => {
  for (const name of ["tokens.dat", "tokens"]) {
    await drop(page, writeFile(join(scratch, name), Buffer.from(Uint16Array.from(greetings(3)).buffer)));
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
    await expect(page.getByRole("region", { name: "First lines" })).toContainText("Hello world.");
  }
  await drop(page, writeShard(join(scratch, "a.bin"), greetings(3)));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("a.bin");
  await clickMenu(app, "read-as");
  await page.getByLabel("Element type").selectOption("float32");
  await page.getByRole("button", { name: "Read", exact: true }).click();
  await expect(page.getByText("states its own layout (uint16), so the one that you gave is not used")).toBeVisible();
});
