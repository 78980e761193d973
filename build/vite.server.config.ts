import { defineConfig } from "vite";

// Apart from the command line, so that no other command pays for loading it.
export default defineConfig({
  logLevel: "warn",
  publicDir: false,
  ssr: { noExternal: true },
  // Optional native addons of ws, which would be looked for in whatever node_modules lies above.
  define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
  build: {
    ssr: true,
    target: "node20.19",
    outDir: "out/server",
    license: { fileName: "licenses.json" },
    rolldownOptions: {
      input: { index: "main/server/index.ts", engine: "main/server/engine-process.ts" },
      output: { format: "cjs", entryFileNames: "[name].cjs", chunkFileNames: "[name].cjs" },
    },
  },
});
