import { join } from "node:path";
import type { Page } from "@playwright/test";
import { encode, joined, prose } from "../cli/prose.ts";
import { labelsFile, maskedFiles, PROMPT_TOKENS } from "../cli/verdict-sets.ts";
import { writeFile } from "./data.ts";
import { expect, expectAccessible, openTab, test, token, verdict } from "./fixture.ts";
import { drop } from "./launch.ts";

const DOCUMENTS = encode(prose(200));
const IDS = joined(DOCUMENTS);
const trainedShare = (page: Page) => page.getByRole("button", { name: "Trained on" });

test("Overview gives the trained share and the pattern, and Browse dims the rest", async ({ app, page, scratch }) => {
  for (const [name, contents] of Object.entries(maskedFiles(DOCUMENTS)))
    writeFile(join(scratch, "chat", name), contents);
  await drop(page, join(scratch, "chat"));
  const share = 100 - (100 * PROMPT_TOKENS * DOCUMENTS.length) / IDS.length;
  await expect(trainedShare(page)).toContainText(`${share.toFixed(1)}%`);
  await expect(page.getByRole("region", { name: "How it is read" })).toContainText(
    /Boundariestext <\|endoftext\|>.+Masks.*loss/,
  );
  await expectAccessible(app, page);

  await trainedShare(page).click();
  await expect(page.getByRole("note", { name: "Legend" })).toContainText(/Not trained on.+loss/);
  const inspector = page.getByRole("status", { name: "Selected token" });
  for (const mode of ["Ids", "Text", "Tokens"]) {
    await page.getByRole("radio", { name: mode }).click();
    await expect(token(page, PROMPT_TOKENS - 1)).toHaveAttribute("data-untrained");
    await expect(token(page, PROMPT_TOKENS - 1)).toHaveCSS("text-decoration-style", "dotted");
    await expect(token(page, PROMPT_TOKENS)).not.toHaveAttribute("data-untrained");
  }
  await token(page, PROMPT_TOKENS).click();
  await expect(inspector).toContainText("loss trained on");
  await page.keyboard.press("ArrowLeft");
  await expect(inspector).toContainText("loss not trained on");
  await expectAccessible(app, page);
});

test("-100 is shown and found as -100", async ({ app, page, scratch }) => {
  await drop(page, writeFile(join(scratch, "labels.npy"), labelsFile(IDS)));
  await expect(verdict(page)).toContainText(/-100.+checks passed/);
  await expect(trainedShare(page)).toBeHidden();
  await expectAccessible(app, page);
  await openTab(page, "Browse");
  await expect(token(page, 4)).toContainText("-100");
  await token(page, 4).click();
  await expect(page.getByRole("status", { name: "Selected token" })).toContainText("id -100");

  await page.getByRole("textbox", { name: "Find" }).fill("-100");
  await page.keyboard.press("Enter");
  await expect(token(page, 9)).toHaveAttribute("data-hit");
  await expect(page.getByRole("tabpanel")).toContainText(Math.floor(IDS.length / 5).toLocaleString("en-US"));

  await openTab(page, "Tokens");
  await expect(page.getByRole("figure", { name: "Most frequent" })).toContainText("#-100");
  await page.getByRole("radio", { name: "Vocabulary" }).click();
  await expect(page.getByRole("cell", { name: "-100", exact: true })).toBeVisible();
  await openTab(page, "Checks");
  await expectAccessible(app, page);
});
