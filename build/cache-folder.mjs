import { homedir } from "node:os";
import { join } from "node:path";

/** Holds what is slow to fetch and the same for every checkout. */
export function cacheFolder() {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_CACHE_HOME) return join(XDG_CACHE_HOME, "shardscope");
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "shardscope");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "shardscope");
  return join(homedir(), ".cache", "shardscope");
}
