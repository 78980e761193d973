import { join } from "node:path";
import { channels } from "../../main/app/channels.ts";
import { countsOf, entropy, parseCsv, sampleTexts } from "../cli/oracle.ts";
import { GPT2, greetings, writeSparseShard } from "./data.ts";
import { clickMenu, expect, figure, openTab, shardRow, test, token, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";
import { exportTo, openSampleShards, spelled, written } from "./sample-shards.ts";

test("the totals of real text are right, and its first lines lead to Browse", async ({ page, scratch }) => {
  const { ids, train, val } = await openSampleShards(page, scratch);
  const texts = sampleTexts();
  const bytesPerToken = Buffer.byteLength(texts.join("")) / (ids.length - texts.length);
  await expect(figure(page, "Tokens")).toContainText(spelled(ids.length));
  await expect(figure(page, "Documents")).toContainText(`Documents${texts.length}`);
  await expect(figure(page, "Bytes per token")).toContainText(bytesPerToken.toFixed(2));
  await expect(figure(page, "Vocabulary use")).toContainText(`${spelled(countsOf(ids).size)} of 50,257`);
  await expect(figure(page, "Entropy")).toContainText(`${entropy(ids).toFixed(2)} bits`);
  const splits = page.getByRole("region", { name: "Splits" });
  await expect(splits).toContainText(`Train ${spelled(train.length)} tokens`);
  await expect(splits).toContainText(`Validation ${spelled(val.length)} tokens`);
  await expect(page.getByRole("region", { name: "How it is read" })).toContainText(
    /llmc.+magic.+uint16.+gpt2.+manifest/,
  );

  const lines = page.getByRole("region", { name: "First lines" });
  await expect(lines).toContainText("The lighthouse at Skerry Point");
  await lines.locator('[data-at="2"]').click();
  await expect(token(page, 2)).toHaveAttribute("data-marked");
  await openTab(page, "Overview");
  await splits.getByRole("button", { name: "Train" }).click();
  await expect(token(page, val.length)).toHaveAttribute("data-marked");
});

test("the shard table sorts, and exports in that order", async ({ app, page, scratch }) => {
  const { shards } = await openSampleShards(page, scratch);
  const falling = shards.toSorted((a, b) => entropy(b.ids) - entropy(a.ids));
  const names = page.getByRole("table").getByRole("cell").getByRole("button");
  await page.getByRole("columnheader", { name: "Entropy" }).getByRole("button").click();
  await expect(names).toHaveText(falling.map(({ file }) => file));
  await exportTo(app, page, join(scratch, "shards.csv"));
  expect(parseCsv((await written(join(scratch, "shards.csv"))).slice(1))).toMatchObject(
    falling.map(({ file, ids }) => ({
      file,
      tokens: `${ids.length}`,
      documents: `${countsOf(ids).get(GPT2.separator)}`,
    })),
  );
  await page.getByRole("columnheader", { name: "Entropy" }).getByRole("button").press("Enter");
  await expect(names).toHaveText(falling.map(({ file }) => file).toReversed());
});

test("a dataset that is opened again shows cached figures before any scan", async ({ app, page, scratch }) => {
  const { folder, ids } = await openSampleShards(page, scratch);
  await expect(page.getByText("Cached results")).toBeHidden();
  await clickMenu(app, "close");
  await expect(verdict(page)).toBeHidden();
  // A scan this small would end before it could be watched, so its request is kept from the engine.
  await app.evaluate(({ BrowserWindow }, channel) => {
    const ipc = BrowserWindow.getAllWindows()[0]?.webContents.ipc;
    const [door] = ipc?.listeners(channel) ?? [];
    ipc
      ?.removeAllListeners(channel)
      .on(channel, (event, request) => request.method === "validate" || door?.(event, request));
  }, channels.request);
  await drop(page, folder);
  await expect(page.getByText("Cached results")).toBeVisible();
  await expect(figure(page, "Entropy")).toContainText(entropy(ids).toFixed(2));
  await expect(shardRow(page, "sample_val_000000.bin")).toContainText("Not checked");
});

test("figures are called partial while a scan runs, and after it is cancelled", async ({ page, scratch }) => {
  // 64 GB of holes, so the scan cannot end first.
  for (let number = 0; number < 8; number++) {
    writeSparseShard(join(scratch, "big", `big_train_00000${number}.bin`), 2e9, greetings(3), [number]);
  }
  await drop(page, join(scratch, "big"));
  await expect(figure(page, "Tokens")).toContainText("16.0 B");
  await expect(figure(page, "Entropy")).toContainText("bitspartial");
  await page.getByRole("region", { name: "Scanning big" }).getByRole("button", { name: "Cancel" }).click();
  await openTab(page, "Tokens");
  await expect(page.getByText(/^Partial: the first/)).toBeVisible();
  await expect(page.getByRole("figure", { name: "Most frequent" })).toBeVisible();
});
