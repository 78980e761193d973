import { defineConfig } from "@playwright/test";
import browserTests from "../browser/playwright.config.ts";

export default defineConfig({ ...browserTests, testDir: ".", outputDir: "../../test-results" });
