// The only place that loads the native addon. Everything crosses it as JSON text.
import { join } from "node:path";
import { cacheFolder } from "../../build/cache-folder.mjs";

export interface NativeCall {
  /** A `Progress`. */
  poll(): string;
  cancel(): void;
}

export interface NativeEngine {
  /** Runs on a thread of its own, then calls `end` once with an `Outcome`. */
  start(method: string, params: string, end: (outcome: string) => void): NativeCall;
}

interface Addon {
  Engine: new (resources: string, cache: string, served?: string[]) => NativeEngine;
}

/** `root` is the folder that holds `out/` and `resources/`. */
export function loadNativeEngine(root: string, served?: string[]): NativeEngine {
  const addon = { exports: {} };
  process.dlopen(addon, join(root, "out", "native", "shardscope.node"));
  return new (addon.exports as Addon).Engine(join(root, "resources"), cacheFolder(), served);
}
