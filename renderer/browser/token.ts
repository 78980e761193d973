import { isLink } from "../../main/presentation/link.ts";
import { keep, kept } from "../store/tab-storage.ts";
import { useBrowser } from "./state.ts";

export function tokenInAddress(): string | undefined {
  return /^#token=(\w+)$/.exec(location.hash)?.[1];
}

/** A link holds no token, so a new tab asks the others. Only pages from this very port can hear it. */
function shareWithTabs(token: string | null): void {
  const tabs = new BroadcastChannel("token");
  tabs.onmessage = ({ data }: MessageEvent<string | null>) => {
    if (data === null && useBrowser.getState().connection === "connected") tabs.postMessage(token);
    else if (data !== null && token === null && isLink(location.href) && keep("token", data)) location.reload();
  };
  if (token === null && isLink(location.href)) tabs.postMessage(null);
}

/** Pasting a server's address changes only the part after the "#". A link that was waiting for it is opened. */
function onNewAddress({ oldURL }: HashChangeEvent): void {
  const given = tokenInAddress();
  if (given === undefined) return;
  const wasWaiting = isLink(oldURL) && useBrowser.getState().server === null;
  if (wasWaiting && keep("token", given)) history.replaceState(null, "", oldURL);
  location.reload();
}

/**
 * Moves the token from the address to this tab's storage. A cookie would not do: a browser
 * sends it to every port of the machine, other users' servers included.
 */
export function takeToken(): string | null {
  addEventListener("hashchange", onNewAddress);
  const given = tokenInAddress();
  if (given !== undefined && keep("token", given)) history.replaceState(null, "", location.pathname);
  const token = given ?? kept("token");
  shareWithTabs(token);
  return token;
}
