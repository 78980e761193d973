import { parseCount } from "../../../main/presentation/count.ts";

export type Destination = { kind: "token" | "document"; number: number };

/** "1,234" and "2.5M" are tokens, "doc 12" and "#12" documents, and "50%" is the token that far along. */
export function parseDestination(text: string, tokens: number): Destination | null {
  const [, percentage] = /^\s*(\d+(?:\.\d+)?)\s*%\s*$/.exec(text) ?? [];
  if (percentage !== undefined) {
    const share = Number(percentage) / 100;
    return share > 1 ? null : { kind: "token", number: Math.min(tokens - 1, Math.floor(share * tokens)) };
  }
  const count = text.replace(/^\s*(?:#|d(?:oc(?:ument)?)?)/i, "");
  const number = parseCount(count);
  return number === null ? null : { kind: count === text ? "token" : "document", number };
}
