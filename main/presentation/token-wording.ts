// How tokens and their statistics are named, the same in the window and the terminal.
import type { BoundaryPattern, Comparison, DatasetInfo, TokenDifference, TokenKind } from "../contract/index.ts";
import { exact, percent, tokenLabel } from "./wording.ts";

export const KIND_NAMES: Record<TokenKind, string> = {
  latin: "Latin",
  cyrillic: "Cyrillic",
  cjk: "CJK",
  "other-script": "Other scripts",
  digits: "Digits",
  whitespace: "Whitespace",
  punctuation: "Punctuation",
  "partial-bytes": "Partial bytes",
  special: "Special",
  unknown: "Unknown ids",
};

/** A token without text is shown as its id. */
export function tokenName({ id, text }: { id: number; text: string | null }): string {
  return text === null ? `#${id}` : tokenLabel(text);
}

/** "<s> text </s>", or with no tokenizer "#1 text #2". */
export function patternName({ before, after }: BoundaryPattern, hasText: boolean): string {
  const name = (token: string): string => (hasText ? tokenLabel(token) : `#${token}`);
  return [...before.map(name), "text", ...after.map(name)].join(" ");
}

export function percentileName(rank: number): string {
  return { 0: "min", 50: "median", 100: "max" }[rank] ?? `p${rank}`;
}

/** Most tokens are rarer than 0.01%, so small shares keep two digits. */
export function finePercent(share: number): string {
  if (share === 0 || share >= 0.001) return percent(share);
  return `${(share * 100).toFixed(1 - Math.floor(Math.log10(share * 100)))}%`;
}

/** Which side of a comparison has more of a token: "3.2× in A", "only in B". */
export function sideWithMore(shareA: number, shareB: number): string {
  if (shareA === shareB) return "equal";
  const side = shareA > shareB ? "A" : "B";
  const ratio = Math.max(shareA, shareB) / Math.min(shareA, shareB);
  if (!Number.isFinite(ratio)) return `only in ${side}`;
  return `${ratio < 100 ? ratio.toPrecision(3) : exact(ratio)}× in ${side}`;
}

/** What to know about the tokenizers of a comparison. Null when both sides have the same. */
export function tokenizerCaveat({ tokenizers }: Comparison, a: DatasetInfo, b: DatasetInfo): string | null {
  const [first, second] = [a.tokenizer, b.tokenizer];
  if (tokenizers === "same") return null;
  if (first && second) {
    const names =
      first.name === second.name ? `, though both are named ${first.name}` : ` (${first.name} and ${second.name})`;
    return `The tokenizers differ${names}. Tokens are matched by their text, not by their ids.`;
  }
  if (!first && !second)
    return "Neither side's tokenizer is known. Tokens are matched by id, which is right only if both have the same.";
  const [unknown, known] = first ? ["B", "A"] : ["A", "B"];
  return `Side ${unknown}'s tokenizer is unknown. Tokens are matched by id, and the text shown is side ${known}'s.`;
}

/** A token's id, or under different tokenizers its id on each side where it occurs. */
export function sideIds({ tokenizers }: Comparison, { id, idA, idB }: TokenDifference): string {
  return tokenizers === "different" ? `${idA ?? "–"} / ${idB ?? "–"}` : String(id);
}
