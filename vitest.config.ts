import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["{main,renderer,build,e2e/bench}/**/*.test.{ts,tsx}"], testTimeout: 20_000 } },
      { test: { name: "cli", include: ["e2e/cli/**/*.test.ts"], testTimeout: 2 * MINUTE, hookTimeout: 2 * MINUTE } },
      // Needs Python, so it runs only under `npm run test:interop`.
      {
        test: {
          name: "interop",
          include: ["e2e/interop/**/*.test.ts"],
          testTimeout: 3 * MINUTE,
          hookTimeout: 5 * MINUTE,
        },
      },
    ],
  },
});
