/** A file of signed integers may hold negative ids, such as the label -100. */
const MIN_ID = -(2 ** 31);
const MAX_ID = 2 ** 32 - 1;

/** Ids as people paste them: "15496 995", "15496,995" or "[15496, 995]". Null for anything else. */
export function parseIds(text: string): number[] | null {
  const words = text.replace(/^\s*\[(.*)\]\s*$/s, "$1").match(/[^\s,]+/g);
  const isId = (word: string): boolean => /^-?\d+$/.test(word) && Number(word) >= MIN_ID && Number(word) <= MAX_ID;
  return words?.every(isId) ? words.map(Number) : null;
}
