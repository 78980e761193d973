import { join } from "node:path";
import { greetings, writeShard } from "./data.ts";
import {
  clickMenu,
  expect,
  expectAccessible,
  faults,
  figure,
  openTab,
  shardRow,
  startButton,
  test,
  verdict,
} from "./fixture.ts";
import { drop, launch, resize } from "./launch.ts";

test("a path on the command line opens as if dropped", async ({ scratch }) => {
  const { app, page } = await launch(scratch, [writeShard(join(scratch, "a.bin"), greetings(7))]);
  try {
    await expect(figure(page, "Tokens")).toContainText("700");
    await clickMenu(app, "go-to-token");
    await expect(page.getByLabel("Go to token")).toBeFocused();
  } finally {
    await app.close();
  }
});

test("20,000 shards are listed without drawing them all", async ({ page, scratch }) => {
  const name = (number: number) => `a_train_${String(number).padStart(6, "0")}.bin`;
  for (let number = 0; number < 20_000; number++) writeShard(join(scratch, "many", name(number)), [50256, number]);
  await drop(page, join(scratch, "many"));
  await expect(shardRow(page, name(0))).toContainText("Unverified");
  await page.getByRole("region", { name: "Shard table" }).press("End");
  await shardRow(page, name(19_999)).getByRole("button").click();
  await expect(page.getByRole("navigation").getByRole("button", { name: name(19_999) })).toBeInViewport();
  await openTab(page, "Overview");
  expect(await page.getByRole("button").count()).toBeLessThan(200);
});

test("the page has no Node, runs no inline script and cannot leave", async ({ app, page }) => {
  const address = page.url();
  expect(await page.evaluate(() => ["require", "process"].filter((name) => name in window))).toEqual([]);
  const blocked = await page.evaluate(
    () =>
      new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        document.head.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
      }),
  );
  expect(blocked).toBe("script-src-elem");
  expect(await page.evaluate(() => window.open("other.html") === null)).toBe(true);

  const attempt = await app.evaluateHandle(({ BrowserWindow }) => ({
    prevented: new Promise((resolve) => {
      BrowserWindow.getAllWindows()[0]?.webContents.once("will-navigate", (event) => resolve(event.defaultPrevented));
    }),
  }));
  await page.evaluate(() => location.assign("other.html"));
  expect(await attempt.evaluate(({ prevented }) => prevented)).toBe(true);
  expect(page.url()).toBe(address);
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`every screen fits 1024x700 and passes axe in ${colorScheme}`, async ({ app, page }) => {
    await resize({ app, page }, 1024, 700);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    expect(await faults(page)).toEqual([]);
    await clickMenu(app, "open-sample");
    await expect(page.getByRole("article").first()).toBeVisible();
    expect(await faults(page)).toEqual([]);
    await startButton(page).click();
    await expect(verdict(page)).toContainText("No problems found");
    const contents = {
      Overview: "Entropy",
      Browse: "lighthouse",
      Tokens: "Occurrences",
      Checks: "passed",
      Memory: "Now",
    };
    for (const [tab, text] of Object.entries(contents)) {
      await openTab(page, tab);
      await expect(page.getByRole("tabpanel")).toContainText(text);
      expect(await faults(page), tab).toEqual([]);
    }
  });
}

test("the start screen names several formats, and Help explains the window and its keys", async ({ app, page }) => {
  await expect(page.getByRole("main")).toContainText(/Megatron.*nanoGPT.*MDS/);
  for (const [command, text] of [
    ["basics", "datatrove"],
    ["shortcuts", "Find NextF3"],
    ["about", "Version "],
  ] as const) {
    await clickMenu(app, command);
    await expect(page.getByRole("dialog")).toContainText(text);
    await expectAccessible(app, page);
    await page.getByRole("button", { name: "Close" }).click();
    await expect(page.getByRole("dialog")).toBeHidden();
  }
});
