// What the page keeps for itself in a browser, in the place of Electron's menu and dialogs.
import { create } from "zustand";
import type { Choice, HostEvent, ViewName } from "../../main/contract/host.ts";
import type { ServerInfo } from "../../main/contract/remote.ts";

export type Connection = "connecting" | "connected" | "lost" | "refused";

export interface PickerRequest {
  what: Choice;
  /** The folder to start in. */
  folder?: string;
  /** No paths when the user cancels. */
  answer(paths: string[]): void;
}

interface Browser {
  connection: Connection;
  /** Null until the server has accepted the token, and on the desktop. */
  server: ServerInfo | null;
  views: ViewName[];
  choosing: PickerRequest | null;
}

export const useBrowser = create<Browser>(() => ({
  connection: "connecting",
  server: null,
  views: [],
  choosing: null,
}));

export const eventListeners: Array<(event: HostEvent) => void> = [];

export function announce(event: HostEvent): void {
  for (const listener of eventListeners) listener(event);
}

export function pick(what: Choice, folder?: string): Promise<string[]> {
  useBrowser.getState().choosing?.answer([]);
  return new Promise((resolve) => {
    const answer = (paths: string[]): void => {
      useBrowser.setState({ choosing: null });
      resolve(paths);
    };
    useBrowser.setState({ choosing: { what, answer, ...(folder !== undefined && { folder }) } });
  });
}
