import { defineConfig } from "vite";

// One CommonJS file with its dependencies inside: it starts faster than modules and needs no node_modules.
export default defineConfig({
  logLevel: "warn",
  publicDir: false,
  ssr: { noExternal: true },
  build: {
    ssr: "main/cli/main.ts",
    target: "node20.19",
    outDir: "out/cli",
    emptyOutDir: false,
    license: { fileName: "licenses.json" },
    rolldownOptions: {
      output: {
        format: "cjs",
        entryFileNames: "shardscope.cjs",
        codeSplitting: false,
        postBanner: "#!/usr/bin/env node",
      },
    },
  },
});
