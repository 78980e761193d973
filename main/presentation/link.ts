// What a link to a place looks like. The window reads the rest of it.

export const DESKTOP_LINK = "shardscope://open?";

/** One that the desktop app made, or a page of `serve`. Either opens in both. */
export function isLink(text: string): boolean {
  return /^\s*(shardscope:\/\/open\/?\?|https?:\/\/[^#]*#(.*&)?path=)/.test(text);
}
