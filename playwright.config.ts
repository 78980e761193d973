import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e/window",
  testMatch: "*.spec.ts",
  // Windows share one display, and with it the keyboard focus and the clipboard.
  workers: 1,
  forbidOnly: true,
  // Generous, because these only bound a failure: no test waits for time to pass.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  reporter: "list",
});
