import type { Query } from "../contract/index.ts";

/** A file of signed integers may hold negative ids, such as the label -100. */
const MIN_ID = -(2 ** 31);
const MAX_ID = 2 ** 32 - 1;

/** Ids as people paste them: "15496 995", "15496,995" or "[15496, 995]". Null for anything else. */
export function parseIds(text: string): number[] | null {
  const words = text.replace(/^\s*\[(.*)\]\s*$/s, "$1").match(/[^\s,]+/g);
  const isId = (word: string): boolean => /^-?\d+$/.test(word) && Number(word) >= MIN_ID && Number(word) <= MAX_ID;
  return words?.every(isId) ? words.map(Number) : null;
}

/** The numbers of documents, written like ids. */
export function parseNumbers(text: string): number[] | null {
  return text.includes("-") ? null : parseIds(text);
}

/** Queries are compared as JSON, so the field is absent unless it is set, and comes last. */
export function grouped({ byDocument: _, ...target }: Query, byDocument: boolean): Query {
  return byDocument ? { ...target, byDocument } : target;
}

/** What a search's total counts. */
export function countedAs(query: Query): "document" | "hit" {
  return query.kind === "documents" || query.byDocument ? "document" : "hit";
}
