import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { encode, joined, prose } from "../cli/prose.ts";
import { npy } from "../cli/tensor-files.ts";
import { floatsFile } from "../cli/verdict-sets.ts";
import { check, finding, headline, runAgain, saveReport } from "./checks-view.ts";
import { greetings, writeFile, writeShard, writeSparseShard } from "./data.ts";
import { expect, faults, openTab, stream, test, token, verdict } from "./fixture.ts";
import { drop, resize, root } from "./launch.ts";

const TEXTS = prose(400);
const DOCUMENTS = encode(TEXTS);
const VAL = joined(DOCUMENTS.slice(0, 50));
const BEFORE_LEAK = joined(DOCUMENTS.slice(50));
const LEAKED = DOCUMENTS[7] ?? [];

/** One of 50 validation documents is in train, whose tail was never filled. */
async function openSpoiled(page: Page, scratch: string): Promise<void> {
  writeShard(join(scratch, "web", "web_val_000000.bin"), VAL);
  writeShard(join(scratch, "web", "web_train_000001.bin"), [...BEFORE_LEAK, ...joined([LEAKED, Array(5000).fill(0)])]);
  await drop(page, join(scratch, "web"));
  await openTab(page, "Checks");
  await expect(headline(page)).toHaveText(/^2 warnings(, \d notes?)?$/);
}

test("findings show their values and their text, and both places of a leak lead to Browse", async ({
  page,
  scratch,
}) => {
  await openSpoiled(page, scratch);
  await expect(finding(page, "constant-run")).toContainText(/Expected fewer than 4,096 in a row\s*Actual 5,000/);
  await expect(check(page, "constant-run")).toContainText("failed");
  await expect(check(page, "truncated")).toContainText("passed");
  await expect(check(page, "checksum-mismatch")).toContainText(/could not be checked.*no manifest/);

  await check(page, "val-leak").getByRole("button").click();
  await expect(finding(page, "constant-run")).toBeHidden();
  const places = finding(page, "val-leak").getByRole("figure");
  await expect(places).toContainText(["web_val_000000.bin", "web_train_000001.bin"]);
  await expect(places.locator("mark")).toContainText(Array(2).fill(TEXTS[7]?.slice(0, 80)));
  const [left, right] = [await places.first().boundingBox(), await places.last().boundingBox()];
  expect(left?.y).toBe(right?.y);

  const at = VAL.length + BEFORE_LEAK.length + 1;
  const [offset, position] = [at - VAL.length, at].map((count) => count.toLocaleString("en-US"));
  await expect(places.first().getByRole("button")).toHaveText(/^Show token [\d,]+$/);
  await places
    .last()
    .getByRole("button", { name: `Show token ${offset} (${position} in the dataset)` })
    .click();
  await expect(token(page, at)).toBeInViewport();
  await expect(stream(page).locator("[data-marked]")).toHaveCount(LEAKED.length);
  await expect(token(page, at)).toHaveAttribute("data-marked");
});

test("a failed check gives its problem and figure, and those that do not apply are folded", async ({
  page,
  scratch,
}) => {
  await openSpoiled(page, scratch);
  await expect(check(page, "val-leak")).toContainText(/^Validation documents in train: [\d.]+%/);
  await expect(check(page, "non-finite-values")).toBeHidden();
  await page.getByText(/^\d+ do not apply$/).click();
  await expect(check(page, "non-finite-values")).toContainText(/does not apply.*No file holds floats/);

  await openTab(page, "Overview");
  await expect(verdict(page).getByRole("button", { name: "constant-run" })).toHaveText(
    /^(?!web_).+constant-run web_train_000001\.bin$/,
  );
});

test("the trainer, its sizes and thresholds survive a change of tab and a reload", async ({ page, scratch }) => {
  async function expectSettings(): Promise<void> {
    await expect(page.getByRole("tabpanel").getByRole("combobox")).toHaveValue("llmc");
    await expect(page.getByLabel("Micro-batch")).toHaveValue("2");
    await page.getByRole("button", { name: "Thresholds (1)" }).click();
    await expect(page.getByRole("textbox", { name: /^val-leak/ })).toHaveValue("0.05");
    await page.keyboard.press("Escape");
  }
  await openSpoiled(page, scratch);
  await page.getByRole("tabpanel").getByRole("combobox").selectOption("llmc");
  await page.getByLabel("Micro-batch").fill("2");
  await page.getByRole("button", { name: "Thresholds" }).click();
  await page.getByRole("textbox", { name: /^constant-run/ }).fill("4.096k");
  await expect(page.getByRole("textbox", { name: /^constant-run/ })).toHaveAttribute("aria-invalid", "false");
  await page.getByRole("textbox", { name: /^val-leak/ }).fill("0.05");
  await page.keyboard.press("Escape");
  await openTab(page, "Browse");
  await openTab(page, "Checks");
  await expectSettings();
  await runAgain(page);
  await expect(page.getByText("With llmc at micro-batch 2,")).toBeVisible();

  await page.reload();
  await page.getByRole("main").waitFor();
  await drop(page, join(scratch, "web"));
  await openTab(page, "Checks");
  await expect(page.getByText("With llmc at micro-batch 2,")).toBeVisible();
  await expect(check(page, "val-leak")).toContainText("passed");
  await expectSettings();

  await drop(page, writeShard(join(scratch, "other.bin"), VAL));
  await expect(verdict(page)).toBeVisible();
  await openTab(page, "Checks");
  await expect(page.getByRole("tabpanel").getByRole("combobox")).toHaveValue("");
});

test("a float tensor is counted in values, and Run again stays on Checks", async ({ page, scratch }) => {
  const path = writeFile(join(scratch, "weights.npy"), floatsFile());
  await drop(page, path);
  await openTab(page, "Checks");
  await expect(page.getByText("1 file, 1,200 values")).toBeVisible();
  await expect(finding(page, "non-finite-values")).toContainText("NaN");
  writeFile(path, npy("<f4", [3], Float32Array.of(1, 2, 3)));
  await runAgain(page);
  await expect(page.getByText("1 file, 3 values")).toBeVisible();
  await expect(headline(page)).toHaveText("No problems found");
});

test("a run with other settings gives what its copied command gives", async ({ app, page, scratch }) => {
  await openSpoiled(page, scratch);
  await page.getByRole("tabpanel").getByRole("combobox").selectOption("llmc");
  await page.getByLabel("Micro-batch").fill("2");
  await page.getByLabel("Sequence length").fill("128");
  await page.getByLabel("World size").fill("4");
  await page.getByRole("button", { name: "Thresholds" }).click();
  await page.getByRole("textbox", { name: /^val-leak/ }).fill("0.05");
  await page.keyboard.press("Escape");
  await runAgain(page);
  await expect(headline(page)).toHaveText(/^1 warning, \d notes?$/);

  await page.getByRole("tabpanel").getByRole("button", { name: "Copy as command" }).click();
  const flags = "--trainer llmc --micro-batch 2 --seq-len 128 --world-size 4 --threshold val-leak=0.05".split(" ");
  const words = ["validate", join(scratch, "web"), ...flags];
  await expect.poll(() => app.evaluate(({ clipboard }) => clipboard.readText())).toBe(`shardscope ${words.join(" ")}`);
  const printed = execFileSync(process.execPath, [join(root, "out/cli/shardscope.cjs"), ...words, "--no-cache"]);
  await expect(page.getByRole("status").filter({ hasText: "With llmc" })).toHaveText(
    /^With llmc.*$/m.exec(`${printed}`)?.[0] ?? "",
  );

  await page.getByLabel("Quick").check();
  await runAgain(page);
  await expect(headline(page)).toContainText("in samples");
  await expect(check(page, "val-leak")).toContainText(/could not be checked.*only samples/);
});

test("settings that the trainer refuses say why, and the verdict stays", async ({ page, scratch }) => {
  await openSpoiled(page, scratch);
  await page.getByRole("tabpanel").getByRole("combobox").selectOption("modded-nanogpt");
  await page.getByLabel("World size").fill("3");
  await runAgain(page);
  await expect(page.getByRole("alert")).toContainText("cannot run on 3 processes");
  await expect(headline(page)).toContainText("2 warnings");
});

test("findings appear while the scan goes on, and a quick run can take its place", async ({ page, scratch }) => {
  // Holes. The first shards end soon, and the rest would take minutes.
  for (let number = 0; number < 107; number += 1) {
    const file = `big_train_${String(number).padStart(6, "0")}.bin`;
    writeSparseShard(join(scratch, "big", file), number < 20 ? 10_000_000 : 500_000_000, greetings(1), [number]);
  }
  await drop(page, join(scratch, "big"));
  await openTab(page, "Checks");
  await expect(finding(page, "low-entropy")).toBeVisible();
  await expect(headline(page)).toContainText("so far");
  await page.getByLabel("Quick").check();
  await runAgain(page);
  await expect(headline(page)).toContainText("7 more unlisted in samples");
  await expect(check(page, "constant-run")).toContainText("107 findings");
  await expect(page.getByText("7 more not listed for constant-run")).toBeVisible();

  await page.getByLabel("Quick").uncheck();
  await page.getByRole("button", { name: "Run again" }).click();
  await expect(headline(page)).toContainText("so far");
  await page.getByRole("button", { name: "Cancel", exact: true }).click();
  await expect(page.getByText("are from the previous run")).toBeVisible();
  await expect(headline(page)).toContainText("in samples");
});

test("the saved report is the command's", async ({ app, page, scratch }) => {
  await openSpoiled(page, scratch);
  const [saved, written] = [join(scratch, "saved.html"), join(scratch, "written.html")];
  await saveReport(app, page, saved);
  const words = ["validate", join(scratch, "web"), "--no-cache", "--html", written];
  execFileSync(process.execPath, [join(root, "out/cli/shardscope.cjs"), ...words]);
  await expect(() => expect(readFileSync(saved, "utf8")).toBe(readFileSync(written, "utf8"))).toPass();
});

test("findings and thresholds fit 1024x700 and pass axe, light and dark", async ({ app, page, scratch }) => {
  await resize({ app, page }, 1024, 700);
  await openSpoiled(page, scratch);
  const findings = page.getByRole("region", { name: "Findings" });
  await expect(findings).toContainText("in the dataset");
  expect(await findings.evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0);
  await page.getByRole("button", { name: "Thresholds" }).click();
  await expect(page.getByRole("button", { name: "Restore defaults" })).toBeInViewport();
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect(await faults(page)).toEqual([]);
  }
});
