// Starts the built `shardscope serve` on loopback, with folders of its own.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect, type Page } from "@playwright/test";
import { root } from "../window/launch.ts";

export { expect };
export const CLI = join(root, "out", "cli", "shardscope.cjs");

export interface Server {
  url: string;
  port: number;
  token: string;
  ssh: string;
  paths: string[];
  child: ChildProcess;
}

interface Fixtures {
  scratch: string;
  /** The served folder. */
  data: string;
  serve(args: string[], env?: NodeJS.ProcessEnv): Promise<Server>;
  server: Server;
  /** Stands in for `ssh -L`: another port, and a connection that can be cut. */
  tunnel: { url: string; cut(): void; mend(): void };
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  scratch: async ({}, use) => {
    const scratch = realpathSync(mkdtempSync(join(tmpdir(), "shardscope-")));
    await use(scratch);
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  },
  data: async ({ scratch }, use) => {
    mkdirSync(join(scratch, "data"));
    await use(join(scratch, "data"));
  },
  serve: async ({ scratch }, use) => {
    const children: ChildProcess[] = [];
    const { HF_HUB_CACHE: _, ...inherited } = process.env;
    const own = { XDG_CACHE_HOME: join(scratch, "cache"), HF_HOME: join(scratch, "huggingface") };
    await use(async (args, env) => {
      const child = spawn(process.execPath, [CLI, "serve", "--json", ...args], {
        cwd: scratch,
        env: { ...inherited, ...own, ...env },
        stdio: ["ignore", "pipe", "inherit"],
      });
      children.push(child);
      const [printed] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
      return { ...JSON.parse(String(printed)), child };
    });
    for (const child of children) if (child.kill()) await once(child, "exit");
  },
  server: async ({ serve, data }, use) => use(await serve([data, "--port", "0"])),
  tunnel: async ({ server }, use) => {
    const sockets = new Set<Socket>();
    let isCut = false;
    const relay = createServer((near) => {
      if (isCut) return void near.destroy();
      const far = connect(server.port, "127.0.0.1");
      for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
      near.pipe(far).pipe(near);
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    const cut = (): void => {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    };
    const url = server.url.replace(`:${server.port}/`, `:${(relay.address() as AddressInfo).port}/`);
    await use({ url, cut, mend: () => (isCut = false) });
    cut();
    relay.close();
  },
  page: async ({ page }, use) => {
    const errors: unknown[] = [];
    page.on("pageerror", (error) => errors.push(error));
    page.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
    await use(page);
    expect(errors).toEqual([]);
  },
});

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const picker = (page: Page) => page.locator("dialog.picker");
export const entry = (page: Page, name: string) => picker(page).getByRole("option").filter({ hasText: name });

export async function clickMenu(page: Page, menu: string, item: string): Promise<void> {
  await page.getByRole("menubar").getByRole("menuitem", { name: menu }).click();
  await page.getByRole("menu").getByRole("menuitem", { name: item }).click();
}

/** Opens something in the served folder, through the picker. */
export async function open(page: Page, name: string): Promise<void> {
  await clickMenu(page, "File", "Open…");
  await picker(page).getByText(name, { exact: true }).click();
  await button(page, `Open ${name}`).click();
}

export function enginePid({ child }: Server): number {
  const rows = execFileSync("ps", ["-A", "-o", "ppid=,pid="], { encoding: "utf8" }).split("\n");
  const [, pid] = rows.map((row) => row.trim().split(/\s+/).map(Number)).find(([parent]) => parent === child.pid) ?? [];
  if (!pid) throw new Error("The server has no engine");
  return pid;
}
