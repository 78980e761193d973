// Who may talk to the server. Every user of the machine can reach loopback, and so can any site that a browser shows.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

/** Any port, since the near end of a tunnel may have another. A site that points its own name here fails this. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/;

/** A page on another port counts as another site. A browser sends no origin with a same-origin GET. */
export function isLocal({ host = "", origin }: IncomingHttpHeaders): boolean {
  return LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`);
}

export function isToken(given: string | undefined, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given ?? ""), digest(token));
}
