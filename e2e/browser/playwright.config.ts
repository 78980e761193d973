import { defineConfig } from "@playwright/test";
import windowConfig from "../../playwright.config.ts";

export default defineConfig({
  ...windowConfig,
  testDir: ".",
  use: {
    viewport: { width: 1280, height: 820 },
    launchOptions: {
      executablePath: process.env.SHARDSCOPE_CHROMIUM,
      // So that it talks to the test's server and to nobody else.
      args: [
        ...["--disable-gpu", "--disable-quic", "--no-first-run"],
        ...["--disable-background-networking", "--disable-component-update", "--disable-sync"],
      ],
    },
  },
});
