import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  GPT2,
  GPT2_FILE,
  greetings,
  HEADER_BYTES,
  readShard,
  writeJsonl,
  writeShard,
  writeSparseShard,
} from "./data.ts";
import { clickMenu, expect, goToToken, openTab, startButton, stream, test, token } from "./fixture.ts";
import { drop } from "./launch.ts";
import { browseSample, button, clipboardText, goTo, inspector, SAMPLE_TEXTS } from "./sample.ts";

/** The sample's shards in the order of the stream, read without the engine. */
function sampleShards(scratch: string) {
  const folder = join(scratch, "user-data", "sample-shards");
  const files = readdirSync(folder)
    .filter((file) => file.endsWith(".bin"))
    .sort();
  const paths = [
    ...files.filter((file) => file.includes("_val_")),
    ...files.filter((file) => file.includes("_train_")),
  ].map((file) => join(folder, file));
  return { paths, ids: paths.flatMap(readShard) };
}

const figures = (count: number): string => count.toLocaleString("en-US");

test("modes keep the place, and a token's facts agree with the file", async ({ app, page, scratch }) => {
  await browseSample(app, page);
  const { paths, ids } = sampleShards(scratch);
  const [first = "", second = ""] = paths;
  const at = ids.indexOf(GPT2.the, readShard(first).length);
  const byte = HEADER_BYTES + 2 * (at - readShard(first).length);
  expect(readFileSync(second).readUInt16LE(byte)).toBe(GPT2.the);
  const facts = [
    "id 262",
    "bytes 20 74 68 65",
    `position ${figures(at)}`,
    `byte ${figures(byte)}`,
    `frequency ${ids.filter((id) => id === GPT2.the).length} (`,
  ];
  await goToToken(page, at - 1);
  await page.keyboard.press("ArrowRight");
  for (const fact of facts) await expect(inspector(page)).toContainText(fact);
  await token(page, at).hover();
  for (const fact of facts) await expect(page.getByRole("tooltip")).toContainText(fact);

  await page.getByRole("radio", { name: "Text" }).click();
  await expect(token(page, at)).toHaveCSS("background-color", "rgba(0, 0, 0, 0)");
  const before = await token(page, at).boundingBox();
  await button(page, "Show whitespace").click();
  await expect(token(page, at).locator(".space")).toHaveCSS("background-image", /gradient/);
  expect((await token(page, at).boundingBox())?.x).toBeCloseTo(before?.x ?? 0, 0);
  await clickMenu(app, "next-mode");
  await expect(token(page, at)).toHaveText("262");
  await expect(token(page, at)).toBeInViewport();
});

test("a selection outlasts scrolling, and copies as text or ids", async ({ app, page, scratch }) => {
  await browseSample(app, page);
  const { ids } = sampleShards(scratch);
  await token(page, 2).hover();
  await page.mouse.down();
  await token(page, 30).hover();
  await page.mouse.up();
  await page.keyboard.press("Shift+ArrowRight");
  await expect(inspector(page)).toContainText("30 tokens selected");
  await page.keyboard.press("End");
  await expect(token(page, 2)).toBeHidden();
  await button(page, "Copy ids").click();
  await expect.poll(() => clipboardText(app)).toBe(ids.slice(2, 32).join(", "));
  await stream(page).press("Home");
  await expect(stream(page).locator("[data-marked]").first()).toHaveAttribute("data-at", "2");

  await token(page, 0).click();
  await page.keyboard.press("End");
  await token(page, ids.length - 1).click({ modifiers: ["Shift"] });
  await page.keyboard.press("ControlOrMeta+c");
  const documents = async () => (await clipboardText(app)).split("<|endoftext|>").slice(1).sort();
  await expect.poll(documents).toEqual([...SAMPLE_TEXTS].sort());

  await page.keyboard.press("Home");
  await token(page, 3).click();
  await page.keyboard.press("ControlOrMeta+a");
  await expect(inspector(page)).toContainText(`${ids.indexOf(GPT2.separator, 1)} tokens selected`);
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.webContents.copy());
  await expect.poll(documents).toHaveLength(1);

  await token(page, 3).hover();
  await page.mouse.down();
  await page.getByTestId("range").hover();
  await expect(token(page, 3)).toBeHidden();
  await page.mouse.up();
  await expect(inspector(page)).toContainText("positions 3 –");
});

test("documents, percentages, and the way back", async ({ app, page, scratch }) => {
  await browseSample(app, page);
  const { ids } = sampleShards(scratch);
  const starts = ids.flatMap((id, at) => (id === GPT2.separator ? [at] : []));
  const isAt = async (document: number) => {
    await expect(page.getByTestId("document")).toContainText(`Document ${document} ·`);
    await expect(token(page, starts[document] ?? -1)).toHaveAttribute("data-marked");
  };
  await goTo(page, "doc 40");
  await isAt(40);
  await button(page, "Next document").dblclick();
  await isAt(42);
  await clickMenu(app, "previous-document");
  await isAt(41);
  await goTo(page, "25%");
  await expect(inspector(page)).toContainText(`position ${figures(Math.floor(ids.length / 4))}`);
  await button(page, "Back").click();
  await isAt(41);
  await clickMenu(app, "back");
  await isAt(42);
  await clickMenu(app, "forward");
  await isAt(41);
  await button(page, "Random document").click();
  await expect(button(page, "Forward")).toBeDisabled();
  await expect(inspector(page)).toContainText("Document separator");
  await goTo(page, "doc 66");
  await expect(page.getByRole("alert")).toContainText(`holds ${SAMPLE_TEXTS.length} documents`);
});

test("the minimap draws entropy and findings, and leads to them", async ({ page, scratch }) => {
  const varied = Array.from({ length: 200_000 }, (_, at) => (at * 7919) % 50_000);
  const ids = [...varied, ...greetings(2000)].with(300_000, 60_000);
  await drop(page, writeShard(join(scratch, "a.bin"), ids));
  await openTab(page, "Browse");
  await drop(page, GPT2_FILE);
  await expect(button(page, "Tokenizer: gpt2")).toBeVisible();
  await button(page, "Go to finding id-out-of-range").click();
  await expect(token(page, 300_000)).toHaveAttribute("data-marked");

  const map = page.getByRole("img", { name: "Minimap" });
  const painted = (share: number) =>
    map.evaluate((canvas: HTMLCanvasElement, share) => {
      const row = canvas.getContext("2d")?.getImageData(0, canvas.height * share, canvas.width, 1).data;
      return row?.filter((value, index) => index % 4 === 3 && value > 0).length ?? 0;
    }, share);
  await expect.poll(() => painted(0.9)).toBeGreaterThan(0);
  expect(await painted(0.1)).toBeGreaterThan(3 * (await painted(0.9)));

  const { x, y, height } = (await map.boundingBox()) ?? { x: 0, y: 0, height: 0 };
  await page.mouse.move(x + 30, y + height * 0.255);
  await page.mouse.down();
  await expect(page.getByTestId("range")).toContainText(/ 25\.\d%/);
  await page.mouse.move(x + 30, y + height + 20, { steps: 4 });
  await page.mouse.up();
  await expect(token(page, ids.length - 1)).toBeVisible();
  await button(page, "Back").click();
  await expect(token(page, 300_000)).toBeVisible();
});

test("a line of thousands of tokens fills its rows, in Arabic too", async ({ page, scratch }) => {
  const line = (word: string) =>
    (SAMPLE_TEXTS.find((text) => text.includes(word)) ?? "").replace(/\s+/g, " ").repeat(100);
  await drop(page, writeJsonl(join(scratch, "long.jsonl"), [{ text: line("lighthouse") }, { text: line("مكتبة") }]));
  await startButton(page).click();
  await openTab(page, "Browse");
  for (const [place, direction] of [
    ["1500", "ltr"],
    ["60%", "rtl"],
  ] as const) {
    await goTo(page, place);
    await expect(stream(page).locator("[data-marked]").first().locator("..")).toHaveAttribute("dir", direction);
    const fills = await stream(page)
      .locator(".line")
      .evaluateAll((lines) =>
        lines.map((line) => {
          const range = document.createRange();
          range.selectNodeContents(line);
          return range.getBoundingClientRect().width / line.clientWidth;
        }),
      );
    expect(Math.min(...fills), direction).toBeGreaterThan(0.75);
    expect(Math.max(...fills), direction).toBeLessThanOrEqual(1);
  }
});

test("with no tokenizer, a separator can be set and ids can be found", async ({ page, scratch }) => {
  await drop(page, writeSparseShard(join(scratch, "a.bin"), 100, [128_000, 99_999, 5, 128_000, 99_999], [7]));
  await openTab(page, "Browse");
  const setSeparator = async (separator: string) => {
    await page.getByRole("button", { name: /^Set a separator/ }).click();
    await page.getByLabel("Separator token").fill(separator);
    await page.keyboard.press("Enter");
  };
  await setSeparator("<s>");
  await expect(page.getByRole("alert")).toContainText("Give “Separator token” a number");
  await setSeparator("128000");
  await button(page, "Next document").click();
  await expect(page.getByTestId("document")).toHaveText("Document 1 · 97 tokens");
  await page.getByPlaceholder("Find ids").fill("128000 99999");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Search results" })).toContainText("1 of 2 hits");
});
