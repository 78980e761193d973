// Takes the pictures of the README and the guide from the real app, as it tokenizes and opens the sample corpus.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { prose } from "../e2e/cli/prose.ts";
import { writeSpikedRun } from "../e2e/cli/spiked-run.ts";
import { drop, launch, resize, root } from "../e2e/window/launch.ts";
import { cliFile } from "./project.mjs";

const folder = join(root, "docs", "images");
const scratch = mkdtempSync(join(tmpdir(), "shardscope-"));
mkdirSync(folder, { recursive: true });

const { app, page } = await launch(scratch);

async function take(name: string): Promise<void> {
  await page.screenshot({ path: join(folder, name) });
  console.log(join("docs", "images", name));
}

const click = (name: string | RegExp): Promise<void> => page.getByRole("button", { name, exact: true }).first().click();

/** The sample corpus, with copies and edited copies of some of its documents. */
async function takeCleaning(): Promise<void> {
  const lines = readFileSync(join(root, "resources", "sample", "sample.jsonl"), "utf8")
    .trim()
    .split("\n");
  const edited = lines.slice(12, 24).map((line) => line.replace(" and ", " as well as "));
  const corpus = join(scratch, "crawl.jsonl");
  writeFileSync(corpus, [...lines, ...edited, ...lines.slice(0, 12)].join("\n"));
  await resize({ app, page }, 1200, 740);
  await drop(page, corpus);
  await click("Tokenize");
  await page.getByText(/^Tokenized/).waitFor();
  await page.getByRole("tab", { name: "Documents" }).click();
  await click(/^Near-duplicate/);
  await page
    .getByText(/% like/)
    .first()
    .click();
  await page.locator(".document-text mark").first().waitFor();
  await take("documents.png");
  await click("Clean…");
  await page.getByText("kept +").waitFor();
  await take("clean.png");
}

async function takeMixing(): Promise<void> {
  const sets = Object.entries({ web: 9000, code: 4000, books: 900 }).map(([name, count], seed) => {
    const [corpus, out] = [join(scratch, `${name}.jsonl`), join(scratch, name)];
    writeFileSync(
      corpus,
      prose(count, seed)
        .map((text) => JSON.stringify({ text }))
        .join("\n"),
    );
    execFileSync(process.execPath, [cliFile, "tokenize", corpus, "--out", out, "--val-share", "0.01"]);
    return out;
  });
  await page.keyboard.press("Escape");
  await click("Close dataset");
  await click("Mix sets");
  await drop(page, ...sets);
  for (const [name, weight] of Object.entries({ web: "60", code: "25", books: "15" }))
    await page.getByLabel(`Weight of ${name}`).fill(weight);
  await page.getByLabel("Budget").fill("1.2M");
  await page.getByText("1,200,000 train tokens").waitFor();
  await take("mix.png");
  await click("Mix");
  await click("Open");
  await page.getByText("No problems found").waitFor();
  await page.getByText("Partial:").waitFor({ state: "hidden" });
  await page.mouse.move(0, 0);
  await take("mixed.png");
}

async function takeTraining(): Promise<void> {
  const { set, log } = writeSpikedRun(mkdtempSync(join(scratch, "run-")), prose(30_000));
  await click("Close dataset");
  await drop(page, set);
  await page.getByRole("heading", { level: 1, name: "web" }).waitFor();
  await drop(page, log);
  await page.getByRole("list", { name: "Spikes" }).getByRole("button").first().click();
  await page.locator("tbody").getByRole("button").first().click();
  await click("Select the odd documents");
  await page.getByRole("checkbox", { checked: true }).waitFor();
  await page.mouse.move(0, 0);
  await take("training.png");
}

try {
  await resize({ app, page }, 1200, 740);
  await page.getByRole("button", { name: "Try the sample corpus" }).click();
  await page.getByRole("button", { name: "Tokenize", exact: true }).click();
  await page.getByText("No problems found").waitFor();
  await page.getByRole("navigation").getByRole("button", { name: "sample_train_000000.bin" }).click();
  await page.locator("[data-marked]").waitFor();
  const word = page.getByRole("application").getByText("establishment", { exact: true });
  await word.click();
  await page.mouse.move(0, 0);
  await word.hover();
  await page.getByRole("tooltip").waitFor();
  for (const [colorScheme, name] of [
    ["light", "browse.png"],
    ["dark", "browse-dark.png"],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await take(name);
  }
  await page.emulateMedia({ colorScheme: "light" });
  await resize({ app, page }, 1024, 700);
  await page.getByRole("tab", { name: "Overview" }).click();
  // The report of the job names a temporary folder.
  await page.getByRole("button", { name: "Dismiss" }).click();
  await page.getByText("The lighthouse").waitFor();
  await page.mouse.move(0, 0);
  await take("overview.png");
  await page.getByRole("tab", { name: "Tokens" }).click();
  await page.getByRole("figure", { name: "Most frequent" }).getByRole("application").hover();
  await page.getByText("Click to list").waitFor();
  await take("tokens.png");
  await page.getByRole("textbox", { name: "Find" }).fill("light");
  await page.keyboard.press("Enter");
  await page.getByRole("option").first().waitFor();
  await take("search.png");
  await takeCleaning();
  await takeMixing();
  await takeTraining();
} finally {
  await app.close();
  rmSync(scratch, { recursive: true, force: true });
}
