// npm runs this before it packs the project, which is also how it installs from a git URL.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { exitWith } from "./failure.mjs";
import { buildPayload } from "./packaging/payload.mjs";
import { root } from "./project.mjs";
import { ensureNodePackages } from "./setup/node.mjs";

const { npm_package_resolved: source, npm_config_global_prefix: prefix } = process.env;

/**
 * Under `npm install --global GIT-URL`, npm links its temporary clone into the global folder, unpacks the package
 * through that link and then deletes the clone (npm/cli#3692). This puts back the empty folder that it meant to fill.
 */
function undoLinkToClone() {
  if (!prefix || source === "null" || !basename(root).startsWith("git-clone")) return;
  const installed = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", "shardscope");
  const isLink = existsSync(installed) && lstatSync(installed).isSymbolicLink();
  if (!isLink || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

// npm also runs this after a checkout's own `npm ci` or `npm install`. Those name no source, and need nothing built.
if (source !== undefined) {
  try {
    await ensureNodePackages();
    await buildPayload();
    undoLinkToClone();
  } catch (error) {
    exitWith(error, 1);
  }
}
