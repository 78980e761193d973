import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ElectronApplication } from "@playwright/test";
import { greetings, writeEndlessCorpus, writeEndlessSet, writeFile, writeShard, writeWordTokenizer } from "./data.ts";
import { beginArchive, clickMenu, expect, faults, figure, startButton, test } from "./fixture.ts";
import { drop, during, root } from "./launch.ts";
import { browseSample, button, inspector } from "./sample.ts";

const bounds = (app: ElectronApplication) =>
  app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.getBounds());
const menuLabel = (app: ElectronApplication, id: string) =>
  app.evaluate(({ Menu }, id) => Menu.getApplicationMenu()?.getMenuItemById(id)?.label, id);

test("the window's place and the recent datasets outlast a restart", async ({ scratch }) => {
  const [small, large] = [
    writeShard(join(scratch, "r&d.bin"), greetings(7)),
    writeShard(join(scratch, "large.bin"), greetings(9)),
  ];
  const place = { x: 30, y: 40, width: 900, height: 600 };
  await during(scratch, async ({ app, page }) => {
    await drop(page, small);
    await expect(figure(page, "Tokens")).toContainText("700");
    await drop(page, large);
    await expect(figure(page, "Tokens")).toContainText("900");
    await page.getByRole("navigation").getByRole("button", { name: "r&d" }).click();
    await expect(figure(page, "Tokens")).toContainText("700");
    await expect.poll(() => menuLabel(app, "recent-0")).toBe(small.replace("&", "&&"));
    await app.evaluate(({ BrowserWindow }, place) => BrowserWindow.getAllWindows()[0]?.setBounds(place), place);
    await expect.poll(() => bounds(app)).toEqual(place);
  });
  rmSync(small);
  await during(scratch, async ({ app, page }) => {
    await expect.poll(() => bounds(app)).toEqual(place);
    const recent = page.getByRole("region", { name: "Recent datasets" });
    await recent.getByRole("button", { name: "r&d" }).click();
    await expect(page.getByRole("alert")).toContainText("not-found");
    expect(await faults(page)).toEqual([]);
    await clickMenu(app, "recent-1");
    await expect(figure(page, "Tokens")).toContainText("900");
    await clickMenu(app, "clear-recent");
    await expect(recent).toBeHidden();
  });
});

test("settings of version 1 are used, a window off every display comes back, and damage is survived", async ({
  scratch,
}) => {
  const stored = readFileSync(join(root, "e2e", "fixtures", "settings-v1.json"), "utf8");
  const file = writeFile(join(scratch, "user-data", "settings.json"), stored.replace('"x": 40', '"x": 40000'));
  await during(scratch, async ({ app, page }) => {
    await expect(page.getByRole("button", { name: "fineweb" })).toBeVisible();
    expect(await bounds(app)).toMatchObject({ width: 1100, height: 720 });
    expect((await bounds(app))?.x).toBeLessThan(10_000);
  });
  writeFile(file, stored.slice(0, 90));
  await during(scratch, ({ page }) => expect(button(page, "Open files…")).toBeVisible());
  expect(JSON.parse(readFileSync(file, "utf8"))).toMatchObject({ version: 1, recent: [] });
});

test("the menu's shortcuts reach the views", async ({ app, page }) => {
  await browseSample(app, page);
  // Keys sent by the debugger never reach a native menu.
  const press = (keyCode: string, modifier: "alt" | "control") =>
    app.evaluate(
      ({ BrowserWindow }, { keyCode, modifier }) => {
        const modifiers = [modifier === "control" && process.platform === "darwin" ? "meta" : modifier] as const;
        BrowserWindow.getAllWindows()[0]?.webContents.sendInputEvent({
          type: "keyDown",
          keyCode,
          modifiers: [...modifiers],
        });
      },
      { keyCode, modifier },
    );
  await press("1", "control");
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Overview");
  await press("Down", "alt");
  await expect(inspector(page)).toContainText("Document separator");
  await press("G", "control");
  await expect(page.getByLabel("Go to token")).toBeFocused();
  await clickMenu(app, "back");
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Overview");
});

/** The taskbar and the system's dialog are the two parts that a test cannot see. */
function watchDesktop(app: ElectronApplication, answer: string) {
  return app.evaluateHandle(({ BrowserWindow, dialog }, answer) => {
    const seen = { shares: [] as number[], questions: [] as string[], answer };
    Object.assign(BrowserWindow.getAllWindows()[0] ?? {}, {
      setProgressBar: (share: number) => seen.shares.push(share),
    });
    Object.assign(dialog, {
      async showMessageBox(_: unknown, { message, buttons }: { message: string; buttons: string[] }) {
        seen.questions.push(message);
        return { response: buttons.indexOf(seen.answer) };
      },
    });
    return seen;
  }, answer);
}

test("a job shows on the taskbar, and closing the window on it asks first", async ({ app, page, scratch }) => {
  const seen = await watchDesktop(app, "Keep Tokenizing");
  const close = () => app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.close());
  await drop(page, writeWordTokenizer(join(scratch, "words.json"), ["one", "two"]));
  await expect(page.getByText("words.json will be the tokenizer")).toBeVisible();
  await drop(page, writeEndlessCorpus(join(scratch, "big")));
  await startButton(page).click();
  await expect.poll(() => seen.evaluate(({ shares }) => shares.at(-1))).toBeGreaterThan(0);
  await close();
  await expect.poll(() => seen.evaluate(({ questions }) => questions)).toEqual(["Stop tokenizing and close?"]);
  await button(page, "Cancel").click();
  await expect.poll(() => seen.evaluate(({ shares }) => shares.at(-1))).toBe(-1);

  await startButton(page).click();
  await expect.poll(() => seen.evaluate(({ shares }) => shares.at(-1))).toBeGreaterThan(0);
  await seen.evaluate((seen) => Object.assign(seen, { answer: "Stop and Close" }));
  await Promise.all([app.waitForEvent("close"), close()]);
  const out = join(scratch, "big-shards");
  expect(existsSync(out) ? readdirSync(out) : []).toEqual([]);
});

test("closing the window on an export asks first, also after a reload", async ({ app, page, scratch }) => {
  const seen = await watchDesktop(app, "Keep Exporting");
  const close = () => app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.close());
  const exporting = page.getByRole("region", { name: "Exporting set" });
  await drop(page, writeEndlessSet(join(scratch, "set")));
  await beginArchive(page);
  await page.getByRole("dialog").getByRole("button", { name: "Export", exact: true }).click();
  await expect(exporting).toContainText("B/s");
  await page.reload();
  await close();
  await expect.poll(() => seen.evaluate(({ questions }) => questions)).toEqual(["Stop exporting and close?"]);
  await expect(exporting).toContainText("B/s");

  await seen.evaluate((seen) => Object.assign(seen, { answer: "Stop and Close" }));
  await Promise.all([app.waitForEvent("close"), close()]);
  const out = join(scratch, "set-archive");
  expect(existsSync(out) ? readdirSync(out).filter((name) => name.includes("partial")) : []).toEqual([]);
});

test("a dialog opens beside the latest dataset, and then beside what was last chosen", async ({
  app,
  page,
  scratch,
}) => {
  const [recent, chosen] = ["a", "b"].map((name) => writeShard(join(scratch, name, "x.bin"), greetings(7)));
  await drop(page, recent);
  await expect.poll(() => menuLabel(app, "recent-0")).toBe(recent);
  const folders = await app.evaluateHandle(({ dialog }, path) => {
    const asked = [];
    dialog.showOpenDialog = async (_window, { defaultPath }) => {
      asked.push(defaultPath);
      return { canceled: false, filePaths: [path] };
    };
    return asked;
  }, chosen);
  for (const expected of [[recent], [recent, chosen]]) {
    await clickMenu(app, "open-files");
    await expect.poll(() => folders.jsonValue()).toEqual(expected.map((path) => dirname(path)));
  }
});
