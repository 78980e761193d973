import { cpSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { expectCommandsToWork, expectLicences, expectWindowToWork } from "./jobs.ts";
import { packaged, test } from "./user.ts";

const LAYOUTS: Partial<Record<NodeJS.Platform, { folder: RegExp; window: string; command: string; app: string }>> = {
  linux: { folder: /^linux.*-unpacked$/, window: "shardscope-desktop", command: "shardscope", app: "resources/app" },
  darwin: {
    folder: /^mac/,
    window: "Shardscope.app/Contents/MacOS/Shardscope",
    command: "Shardscope.app/Contents/Resources/bin/shardscope",
    app: "Shardscope.app/Contents/Resources/app",
  },
  win32: { folder: /^win.*-unpacked$/, window: "Shardscope.exe", command: "bin/shardscope.cmd", app: "resources/app" },
};

test("the unpacked app, moved elsewhere, tokenizes in its window and by its command", async ({ user }) => {
  const layout = LAYOUTS[process.platform];
  if (!layout) throw new Error(`There is no desktop app for ${process.platform}.`);
  const folder = user.path("My Apps");
  cpSync(packaged(layout.folder), folder, { recursive: true, verbatimSymlinks: true });
  await expectWindowToWork(user, join(folder, layout.window));
  await expectCommandsToWork(user, join(folder, layout.command));

  const app = join(folder, layout.app);
  expect(readdirSync(app).sort()).toEqual(["LICENSE", "out", "package.json", "resources"]);
  expectLicences(app);
  const runtime = process.platform === "darwin" ? dirname(app) : folder;
  expect(readFileSync(join(runtime, "LICENSE.electron.txt"), "utf8")).toContain("Electron contributors");
  expect(readdirSync(runtime)).toContain("LICENSES.chromium.html");
});
