import react from "@vitejs/plugin-react";
import { defineConfig } from "electron-vite";

/** Lists the packages in a bundle, for the third-party notices. */
const license = { fileName: "licenses.json" };

// Every npm package is bundled, so the built app needs no node_modules.
export default defineConfig({
  main: {
    build: {
      outDir: "out/main",
      license,
      externalizeDeps: false,
      rollupOptions: { input: { index: "main/app/index.ts", engine: "main/app/engine-process.ts" } },
    },
  },
  preload: {
    build: {
      outDir: "out/preload",
      license,
      externalizeDeps: false,
      // A sandboxed preload must be one CommonJS file.
      rollupOptions: {
        input: { index: "main/app/preload.ts" },
        output: { format: "cjs", entryFileNames: "[name].cjs" },
      },
    },
  },
  renderer: {
    root: "renderer",
    plugins: [react()],
    build: {
      outDir: "out/renderer",
      license,
      minify: true,
      // It loads from the disk, where one file is quicker than several.
      chunkSizeWarningLimit: 2000,
      // The content security policy allows no data: addresses.
      assetsInlineLimit: 0,
      rollupOptions: { input: "renderer/index.html" },
    },
  },
});
