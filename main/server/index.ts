// Entry of out/server/index.cjs, which only `shardscope serve` loads.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import type { ServedPath } from "../contract/remote.ts";
import { JobQueue } from "../engine/job-queue.ts";
import { SharedEngine } from "../engine/shared-engine.ts";
import { createHost } from "./host.ts";
import { createHttpServer } from "./http.ts";
import { Pages } from "./pages.ts";
import { spawnEngine } from "./spawn-engine.ts";

/** Not "localhost": that may mean ::1, where another user could listen on the same port. */
const LOOPBACK = "127.0.0.1";

export interface ServerOptions {
  /** The folder that holds `out/` and `resources/`. */
  root: string;
  served: ServedPath[];
  /** What the first page opens. */
  launchPaths: string[];
  /** 0 for any that is free. */
  port: number;
}

export interface RunningServer {
  host: string;
  port: number;
  token: string;
  /** Whether a page is connected, or a job waits or runs. */
  isInUse(): boolean;
  /** Resolves once the jobs have stopped where they can be resumed. */
  stop(): Promise<void>;
}

/** Rejects with the system's error if it cannot listen. */
export async function startServer({ root, served, launchPaths, port }: ServerOptions): Promise<RunningServer> {
  const token = randomBytes(24).toString("hex");
  const paths = served.map(({ path }) => path);
  const engine = new SharedEngine(
    (listener) => spawnEngine(root, paths, listener),
    (failure) => pages.loseEngine(failure),
  );
  const queue = new JobQueue(engine);
  const host = createHost(root, served, launchPaths, queue);
  const pages: Pages = new Pages({ machine: hostname(), served }, { engine, host }, queue);
  const http = createHttpServer({
    pageFolder: join(root, "out", "renderer"),
    token,
    connect: (socket, page, isBack) => pages.connect(socket, page, isBack),
  });
  await once(http.listen(port, LOOPBACK), "listening");
  return {
    host: LOOPBACK,
    port: (http.address() as AddressInfo).port,
    token,
    isInUse: () => pages.connected > 0 || queue.running !== undefined,
    async stop() {
      http.close();
      await queue.cancelAll();
      engine.stop();
    },
  };
}
