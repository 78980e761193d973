import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { POLISH, prose } from "../cli/prose.ts";
import { writeJsonl } from "./data.ts";
import {
  answerDialog,
  clickMenu,
  expect,
  expectAccessible,
  figure,
  openTab,
  startButton,
  stream,
  test,
  verdict,
} from "./fixture.ts";
import { drop, root } from "./launch.ts";
import { job, tokenize } from "./queue.ts";
import { button } from "./sample.ts";

const corpus = (scratch, name, texts) =>
  writeJsonl(
    join(scratch, `${name}.jsonl`),
    texts.map((text) => ({ text })),
  );

function writeSet(scratch, name, texts, ...flags) {
  expect(tokenize(corpus(scratch, name, texts), "--out", join(scratch, name), "--val-every", "20", ...flags)).toBe(0);
  return join(scratch, name);
}

test("sets are mixed by weight, and the mix leads back to each source", async ({ app, page, scratch }) => {
  const sets = [
    writeSet(scratch, "web", prose(900)),
    writeSet(scratch, "code", prose(400, 2)),
    writeSet(scratch, "books", prose(60, 3)),
  ];
  await button(page, "Mix sets").click();
  await drop(page, ...sets, writeSet(scratch, "polish", prose(30, 4), "--tokenizer", POLISH));
  await expect(page.getByRole("alert")).toContainText("Retokenize with");
  await expect(button(page, "Mix")).toBeDisabled();
  await button(page, "Remove polish").click();
  for (const [name, weight] of [
    ["web", "60"],
    ["code", "25"],
    ["books", "15"],
  ])
    await page.getByLabel(`Weight of ${name}`).fill(weight);
  const rows = page.getByRole("table", { name: "Sources" }).locator("tbody tr");
  await expect(rows.last()).toContainText(/15\.0%.*1\.00/);
  await page.getByLabel("Budget").fill("200k");
  await expect(page.getByText(/books is read 4\.\d\d times/)).toBeVisible();
  await expect(page.getByRole("region", { name: "The same from a terminal" })).toContainText(
    "--weights 60,25,15 --tokens 200000",
  );
  await expectAccessible(app, page);
  await button(page, "Mix").click();
  await expect(job(page, "web and 2 more")).toContainText("Mixed");
  await page.getByLabel("Weight of books").fill("0");
  await page.getByLabel("Seed").fill("5");
  await button(page, "Mix").click();
  await expect(page.getByLabel("Weight of books")).toBeFocused();
  await page.getByLabel("Weight of books").fill("15");
  await button(page, "Mix").click();
  await button(page, "Replace").click();
  await job(page, "web and 2 more").getByRole("button", { name: "Open" }).click();

  const mix = page.getByRole("region", { name: "Mix", exact: true });
  await expect(mix).toContainText(/seed 5.*web60\.0%60\.0%/);
  await expect(verdict(page)).toContainText("No problems found");
  await expectAccessible(app, page);
  await mix.getByRole("button", { name: "books" }).click();
  await page.reload();
  await expect(page.getByRole("combobox", { name: "Source" })).toHaveValue("books");
  await expect(page.getByRole("table", { name: "Documents" }).locator("tbody tr").nth(5)).toContainText("books.jsonl:");
  await button(page, "Back").click();
  await mix.getByRole("img").click();
  await button(page, "Show source").click();
  await expect(page.getByRole("dialog", { name: "Source" })).toContainText(/\.jsonl, line \d+/);
});

test("a mix that was killed is resumed from its folder", async ({ page, scratch }) => {
  const [set, out] = [writeSet(scratch, "web", prose(900)), join(scratch, "out")];
  const mixing = spawn(process.execPath, [
    join(root, "out/cli/shardscope.cjs"),
    "mix",
    set,
    "--out",
    out,
    "--shard-tokens",
    "300",
  ]);
  await expect.poll(() => existsSync(join(out, "data_train_000000.bin")), { intervals: [1] }).toBe(true);
  mixing.kill("SIGKILL");
  await once(mixing, "close");
  await drop(page, out);
  await expect(page.getByText("an unfinished mix of web")).toBeVisible();
  await button(page, "Resume").click();
  await job(page, "web").getByRole("button", { name: "Open" }).click();
  await expect(figure(page, "Documents")).toContainText("900");
});

test("the form offers a validation file, and the set then grows, is compared and is retokenized", async ({
  app,
  page,
  scratch,
}) => {
  const texts = prose(330);
  corpus(scratch, "text/train", texts.slice(0, 290));
  corpus(scratch, "text/validation", texts.slice(290, 300));
  corpus(scratch, "text/test", ["A test document."]);
  await drop(page, join(scratch, "text"));
  const command = page.getByRole("region", { name: "The same from a terminal" });
  await expect(command).toContainText("--val-share 0.005");
  await button(page, "Use as validation").click();
  await expect(command).toContainText(/text-shards --val-input \S+validation\.jsonl/);
  await button(page, "Remove test.jsonl").click();
  await expect(command).not.toContainText("test.jsonl");
  await expect(page.getByText("go into train")).toBeHidden();
  await startButton(page).click();
  // The form has a figure of that name too.
  await expect(verdict(page)).toBeVisible();
  await expect(figure(page, "Documents")).toContainText("300");

  await answerDialog(app, "openFile", corpus(scratch, "more", texts.slice(300)));
  await clickMenu(app, "append");
  await expect(page.getByRole("checkbox", { name: "Add to this set" })).toBeChecked();
  await expectAccessible(app, page);
  await button(page, "Append").click();
  await expect(page.getByText("from 30 documents of 1 input, in 1 new shard")).toBeVisible();
  await expect(figure(page, "Documents")).toContainText("330");
  await drop(page, join(scratch, "more.jsonl"));
  await page.getByLabel("Output folder").fill(join(scratch, "text-shards"));
  await page.getByRole("checkbox", { name: "Add to this set" }).check();
  await expect(page.getByRole("alert")).toContainText("already holds");
  await button(page, "Close form").click();

  await clickMenu(app, "export");
  await page.getByLabel("Retokenize with").fill(POLISH);
  await button(page, "Export").click();
  await job(page, "text-shards").getByRole("button", { name: "Open" }).click();
  await expect(page.getByText("Every document decoded cleanly")).toBeVisible();

  const other = writeSet(scratch, "other", [...texts.slice(5), "Only this set tells of the drowned bell."]);
  const sides = `a=all&b=all&b-path=${other}&documents=onlyA`;
  await clickMenu(app, "open-link");
  await page
    .getByRole("dialog")
    .getByRole("textbox")
    .fill(`shardscope://open?path=${join(scratch, "text-shards-retokenized")}&view=tokens&pane=compare&${sides}`);
  await page.keyboard.press("Enter");
  await expect(figure(page, "In both")).toContainText("325");
  await figure(page, "Only in B").getByRole("button").click();
  await expectAccessible(app, page);
  await page.getByText("Only this set tells").click();
  await expect(stream(page)).toContainText("drowned bell");
  await button(page, "Back").click();
  await expect(page.getByRole("table", { name: "Only in B" })).toContainText("drowned bell");
  await openTab(page, "Overview");
  await expect(figure(page, "Documents")).toContainText("330");
});
