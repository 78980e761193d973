// The renderer is served from a scheme of its own: under file:, "self" would mean every file on the disk.
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { net, protocol } from "electron";
import { PAGE_POLICY } from "../contract/page-policy.ts";

const SCHEME = "shardscope";

export const PAGE_URL = `${SCHEME}://window/index.html`;

/** Must run before the app is ready. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

export function servePage(folder: string): void {
  protocol.handle(SCHEME, async ({ url }) => {
    const file = join(folder, new URL(url).pathname);
    const found = file.startsWith(folder + sep) && (await net.fetch(pathToFileURL(file).href).catch(() => null));
    if (!found) return new Response(null, { status: 404 });
    const headers = new Headers(found.headers);
    headers.set("Content-Security-Policy", PAGE_POLICY);
    return new Response(found.body, { headers });
  });
}
