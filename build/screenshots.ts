// Takes the README's pictures from the real app, as it tokenizes and opens the sample corpus.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, resize, root } from "../e2e/window/launch.ts";

const folder = join(root, "docs", "images");
const scratch = mkdtempSync(join(tmpdir(), "shardscope-"));
mkdirSync(folder, { recursive: true });

const { app, page } = await launch(scratch);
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
    await page.screenshot({ path: join(folder, name) });
    console.log(join("docs", "images", name));
  }
} finally {
  await app.close();
  rmSync(scratch, { recursive: true, force: true });
}
