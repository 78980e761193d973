// usage: node build/run-typescript.mjs FILE [ARG...]
// Node 20 cannot run TypeScript, and Vite is here already.
import { resolve } from "node:path";
import { runnerImport } from "vite";

const [file = ""] = process.argv.splice(2, 1);
await runnerImport(resolve(file));
