// All IPC from the page arrives here, where its sender is checked.
import type { IpcMainEvent, IpcMainInvokeEvent, WebContents } from "electron";
import { answer, type Host, type HostMethod } from "../contract/host.ts";
import type { Request } from "../contract/index.ts";
import { channels } from "./channels.ts";
import { PAGE_URL } from "./page.ts";

function isRequest(message: unknown): message is Request {
  if (typeof message !== "object" || message === null) return false;
  const { type, id, method } = message as Record<string, unknown>;
  return Number.isSafeInteger(id) && (type === "cancel" || (type === "call" && typeof method === "string"));
}

export function listenToPage(contents: WebContents, host: Host, toEngine: (request: Request) => void): void {
  const fromOurPage = ({ senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean =>
    senderFrame === contents.mainFrame && senderFrame.url === PAGE_URL;

  contents.ipc.on(channels.request, (event, request: unknown) => {
    if (fromOurPage(event) && isRequest(request)) toEngine(request);
  });

  contents.ipc.handle(channels.ask, (event, method: HostMethod, params: unknown) =>
    answer(method, () => {
      if (!fromOurPage(event) || !Object.hasOwn(host, method)) throw new Error("the request was refused");
      return host[method](params as never);
    }),
  );
}
