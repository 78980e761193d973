const MAX_ID = 2 ** 32 - 1;

/** Ids as people paste them: "15496 995", "15496,995" or "[15496, 995]". Null for anything else. */
export function parseIds(text: string): number[] | null {
  const words = text.replace(/^\s*\[(.*)\]\s*$/s, "$1").match(/[^\s,]+/g);
  return words?.every((word) => /^\d+$/.test(word) && Number(word) <= MAX_ID) ? words.map(Number) : null;
}
