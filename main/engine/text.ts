// The engine's sentences mention options and commands by identity. Here they become strings, in one front end's words.
import type { Mention, MentionNames, Method, TextPart } from "../contract/index.ts";

/** Inside a JSON string the quotes would be escaped, so no text from a file can pass for this. */
const MARK = '{"$text":';

function isText(value: unknown): value is { $text: TextPart[] } {
  return typeof value === "object" && value !== null && "$text" in value;
}

function spell(parts: TextPart[], name: (mention: Mention) => string): string {
  return parts.map((part) => (typeof part === "string" ? part : name(part))).join("");
}

/** Parses the JSON that the addon gave for a call of `method`. */
export function parseReply<T>(json: string, { shown, saved }: MentionNames, method: Method): T {
  // A reviver would slow the large replies, and those mention nothing.
  if (!json.includes(MARK)) return JSON.parse(json);
  return JSON.parse(json, function (this: { savedWording?: object }, key, value: unknown) {
    if (!isText(value)) return value;
    if (saved && !Array.isArray(this)) this.savedWording = { ...this.savedWording, [key]: spell(value.$text, saved) };
    return spell(value.$text, (mention) => shown(mention, method));
  });
}
