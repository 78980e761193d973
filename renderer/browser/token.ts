import { keep, kept } from "../store/tab-storage.ts";

function tokenInAddress(): string | undefined {
  return /^#token=(\w+)$/.exec(location.hash)?.[1];
}

/**
 * Moves the token from the address to this tab's storage. A cookie would not do: a browser
 * sends it to every port of the machine, other users' servers included.
 */
export function takeToken(): string | null {
  // Pasting a restarted server's address changes only the part after the "#".
  addEventListener("hashchange", () => void (tokenInAddress() && location.reload()));
  const given = tokenInAddress();
  if (given === undefined) return kept("token");
  // Another server may serve other folders.
  if (given !== kept("token")) keep("dataset", "null");
  if (keep("token", given)) history.replaceState(null, "", location.pathname);
  return given;
}
