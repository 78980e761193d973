// Keeps a socket to the server open for as long as the page lives.
import { Link } from "../../main/contract/link.ts";
import {
  FORGOTTEN,
  HEARTBEAT_MS,
  PROTOCOL,
  SOCKET_PATH,
  TOKEN_PATH,
  type ToPage,
  type ToServer,
} from "../../main/contract/remote.ts";
import { announce, useBrowser } from "./state.ts";

const RETRY_MS = [100, 500, 1000];
const MAX_RETRY_MS = 2000;
/** A stalled tunnel closes nothing. This is long enough for a large reply on a slow one. */
const SILENCE_MS = 6 * HEARTBEAT_MS;

async function isRefused(token: string): Promise<boolean> {
  const request = { headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(HEARTBEAT_MS) };
  return (await fetch(TOKEN_PATH, request).catch(() => null))?.status === 401;
}

export function openLink(token: string | null, receive: (message: ToPage) => void): Link<ToServer, ToPage> {
  const link = new Link<ToServer, ToPage>();
  const address = `ws://${location.host}${SOCKET_PATH}?page=${crypto.randomUUID()}`;
  let isBack = false;
  let failures = 0;

  function connect(token: string): void {
    const socket = new WebSocket(isBack ? `${address}&back` : address, [PROTOCOL, token]);
    let silence = setTimeout(lose, SILENCE_MS);

    async function lose(): Promise<void> {
      clearTimeout(silence);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      link.detach();
      useBrowser.setState({ connection: "lost" });
      if (await isRefused(token)) {
        useBrowser.setState({ connection: "refused" });
        // Another server answers, so the queue has ended with the old one.
        announce({ type: "queue", change: { type: "jobs", jobs: [] } });
      } else setTimeout(() => connect(token), RETRY_MS[failures++] ?? MAX_RETRY_MS);
    }

    socket.onopen = () => {
      [isBack, failures] = [true, 0];
      link.attach((frame) => socket.send(JSON.stringify(frame)));
      useBrowser.setState({ connection: "connected" });
    };
    socket.onmessage = ({ data }) => {
      clearTimeout(silence);
      silence = setTimeout(lose, SILENCE_MS);
      const message = link.accept(JSON.parse(data));
      if (message) receive(message);
    };
    // The server has dropped this page's calls and datasets. A reloaded page still gets the jobs.
    socket.onclose = ({ code }) => void (code === FORGOTTEN ? location.reload() : lose());
  }

  if (token === null) useBrowser.setState({ connection: "refused" });
  else connect(token);
  return link;
}
