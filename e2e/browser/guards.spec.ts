// Who gets in, and with what.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, get, type OutgoingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { convertDefaults } from "../../main/contract/defaults.ts";
import { MAX_MESSAGE_BYTES } from "../../main/contract/remote.ts";
import { greetings, writeShard } from "../window/data.ts";
import { figure } from "../window/fixture.ts";
import { button, CLI, enginePid, expect, open, type Server, test } from "./fixture.ts";
import { rawClient, sendFrames } from "./raw-client.ts";

const [NEVER_OPENED, INVALID, TOO_LARGE] = [1006, 1008, 1009];

/** For the headers and paths that a browser will not let a page choose. */
function statusOf({ port }: Server, path: string, headers: OutgoingHttpHeaders = {}): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    get({ host: "127.0.0.1", port, path, headers, agent: false }, (response) => resolve(response.resume().statusCode))
      .on("upgrade", ({ statusCode }, socket) => {
        socket.destroy();
        resolve(statusCode);
      })
      .on("error", reject);
  });
}

test("nothing is shown without the token", async ({ page, server, serve, data }) => {
  const other = await serve([data, "--port", "0"]);
  expect(other.token).toMatch(/^[0-9a-f]{48}$/);
  for (const url of [`http://127.0.0.1:${server.port}/`, server.url.replace(server.token, other.token)]) {
    await page.goto("about:blank");
    await page.goto(url);
    await expect(page.getByRole("heading")).toHaveText("This page needs the server's access token");
    expect(await page.content()).not.toContain(data);
  }
  for (const protocols of [
    [],
    ["shardscope"],
    ["shardscope", other.token],
    ["shardscope", server.token.slice(0, -1)],
  ]) {
    expect(await sendFrames(page, server.port, protocols)).toBe(NEVER_OPENED);
  }
  await page.goto(server.url);
  await expect(page.getByRole("region", { name: "Served" })).toContainText(data);
});

test("the token is in no cookie, request line or process listing", async ({ page, context, server, data }) => {
  test.skip(process.platform === "win32", "It needs ps.");
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url().replace(/#.*/, "")));
  page.on("websocket", (socket) => requested.push(socket.url()));
  writeShard(join(data, "a.bin"), greetings(3));
  await page.goto(server.url);
  await open(page, "a.bin");
  await expect(figure(page, "Tokens")).toContainText("300");
  expect(await context.cookies()).toEqual([]);
  const listing = execFileSync("ps", ["-ww", "-o", "args=", "-p", `${server.child.pid},${enginePid(server)}`]);
  expect(String(listing)).toContain("engine.cjs");
  expect([page.url(), listing, ...requested].join()).not.toContain(server.token);
});

test("it listens on loopback only", ({ server }) => {
  test.skip(process.platform !== "linux", "It reads Linux's table of sockets.");
  const port = server.port.toString(16).toUpperCase().padStart(4, "0");
  const rows = readFileSync("/proc/net/tcp", "utf8").split("\n");
  const listening = rows.map((row) => row.trim().split(/\s+/)).filter(([, , , state]) => state === "0A");
  expect(listening.map(([, local]) => local).filter((local) => local?.endsWith(port))).toEqual([`0100007F:${port}`]);
  expect(server.ssh).toContain(`-L ${server.port}:127.0.0.1:${server.port} `);
});

test("another name for the server is refused", async ({ page, server }) => {
  // Chromium takes every name under .localhost for loopback, with no look-up.
  const response = await page.goto(server.url.replace("127.0.0.1", "elsewhere.localhost"));
  expect(response?.status()).toBe(403);
  for (const host of ["example.test", "127.0.0.1.example.test", "localhost@example.test"]) {
    expect(await statusOf(server, "/", { host })).toBe(403);
  }
  expect(await statusOf(server, "/", { host: "localhost:9999" })).toBe(200);
});

test("a page from another port gets nothing, even with the token", async ({ page, server }) => {
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<p>Another site"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
  site.close();
  expect(await sendFrames(page, server.port, ["shardscope", server.token])).toBe(NEVER_OPENED);

  const own = `127.0.0.1:${server.port}`;
  const upgrade = (headers: OutgoingHttpHeaders) =>
    statusOf(server, "/socket?page=a", {
      connection: "Upgrade",
      upgrade: "websocket",
      "sec-websocket-version": "13",
      "sec-websocket-key": Buffer.alloc(16).toString("base64"),
      "sec-websocket-protocol": `shardscope, ${server.token}`,
      ...headers,
    });
  expect(await upgrade({ origin: `http://${own}` })).toBe(101);
  for (const headers of [{}, { origin: "null" }, { host: "example.test", origin: "http://example.test" }]) {
    expect(await upgrade(headers)).toBe(403);
  }
});

test("plain requests reach the page's own files and no others", async ({ page, server, data }) => {
  const shard = writeShard(join(data, "a.bin"), greetings(1));
  for (const path of [shard, "/a.bin", "/../cli/shardscope.cjs", "/%2e%2e/cli/shardscope.cjs", "/%00", "/%"]) {
    expect([400, 403, 404]).toContain(await statusOf(server, path));
  }
  const response = await page.goto(server.url);
  expect(response?.headers()["content-security-policy"]).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
});

test("a bad message ends its own connection and nothing else", async ({ page, server }) => {
  await page.goto(server.url);
  const send = (...frames: Array<string | number[]>) =>
    sendFrames(page, server.port, ["shardscope", server.token], frames);
  const frame = (message: unknown): string => JSON.stringify({ received: 0, message });
  const call = { type: "call", id: 1, method: "identify", params: { paths: [] } };
  const addJob = (job: object): string =>
    frame({ type: "ask", id: 1, question: { method: "addJob", params: { id: "a", ...job } } });
  expect(await send(frame(call))).toBe("open");
  for (const bad of [
    "not JSON",
    "null",
    [1, 2, 3],
    frame({ ...call, id: -1 }),
    frame({ ...call, method: {} }),
    frame({ ...call, job: 7 }),
    addJob({ method: "tokenize", options: {}, datasets: [] }),
    addJob({ method: "identify", options: { out: "a", resume: false }, datasets: [] }),
    addJob({ method: "convert", options: { ...convertDefaults, format: "npy", out: "a" }, datasets: [] }),
    frame({ ...call, params: { paths: "deep" } }).replace('"deep"', "[".repeat(100_000) + "]".repeat(100_000)),
    frame({ type: "ask", id: 1, question: { method: "constructor", params: null } }),
    frame({ type: "ask", id: 1, question: { method: "save", params: { name: "a", text: "b" } } }),
    frame({ type: "ask", id: 1, question: { method: "remember", params: { paths: 5 } } }),
  ]) {
    expect(await send(bad), String(bad).slice(0, 100)).toBe(INVALID);
  }
  const padded = (bytes: number): string => frame(call).padEnd(bytes);
  expect(await send(padded(MAX_MESSAGE_BYTES))).toBe("open");
  expect(await send(padded(MAX_MESSAGE_BYTES + 1))).toBe(TOO_LARGE);

  await button(page, "Playground").click();
  await page.getByRole("textbox").fill("Hello world");
  await expect(page.getByRole("main")).toContainText("15496 995");
});

test("the core checks a call, and a page has only the datasets that it opened", async ({ context, server, data }) => {
  const [{ call }, { call: other }] = [
    await rawClient(await context.newPage(), server),
    await rawClient(await context.newPage(), server),
  ];
  expect(await call("erase" as never, {} as never)).toMatchObject({ failure: { code: "bad-option" } });
  expect(await call("identify", { paths: 5 as never })).toMatchObject({ failure: { code: "bad-option" } });
  const paths = [writeShard(join(data, "a.bin"), greetings(1))];
  const opened = await call("open", { paths, tokenizer: null, separator: null, threads: null, cache: false });
  const dataset = opened.ok ? opened.value.id : -1;
  expect(await other("close", { dataset })).toMatchObject({ failure: { code: "not-open" } });
  expect(await call("read", { dataset, at: 0, count: 1 })).toMatchObject({ value: { ids: [50256] } });
});

test("a port in use and a missing folder are explained", ({ server, data }) => {
  const run = (...args: string[]) => spawnSync(process.execPath, [CLI, "serve", ...args], { encoding: "utf8" });
  expect(run(data, "--port", `${server.port}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is in use"),
  });
  expect(run(join(data, "absent"))).toMatchObject({ status: 2, stderr: expect.stringContaining("error[not-found]") });
});
