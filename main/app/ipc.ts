// The one door between the page and main.
import type { IpcMainEvent, IpcMainInvokeEvent, WebContents } from "electron";
import type { HostMethod } from "../contract/host.ts";
import type { Outcome, Request } from "../contract/index.ts";
import { channels } from "./channels.ts";
import type { Host } from "./host.ts";
import { PAGE_URL } from "./page.ts";

function isRequest(message: unknown): message is Request {
  if (typeof message !== "object" || message === null) return false;
  const { type, id, method } = message as Record<string, unknown>;
  return Number.isSafeInteger(id) && (type === "cancel" || (type === "call" && typeof method === "string"));
}

export function openDoor(contents: WebContents, host: Host, toEngine: (request: Request) => void): void {
  const fromOurPage = ({ senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean =>
    senderFrame === contents.mainFrame && senderFrame.url === PAGE_URL;

  contents.ipc.on(channels.request, (event, request: unknown) => {
    if (fromOurPage(event) && isRequest(request)) toEngine(request);
  });

  contents.ipc.handle(channels.ask, async (event, method: HostMethod, params: unknown): Promise<Outcome<unknown>> => {
    try {
      if (!fromOurPage(event) || !Object.hasOwn(host, method)) throw new Error("the request was refused");
      return { ok: true, value: await host[method](params as never) };
    } catch (error) {
      const message = `${method} failed: ${error instanceof Error ? error.message : error}`;
      return {
        ok: false,
        failure: { code: "internal", message, hint: "This is a bug in Shardscope. Please report it." },
      };
    }
  });
}
