// Marks where two nearly equal texts differ.

/** A word counts as shared if it is in a run of this many words that the other text has too. */
const RUN_WORDS = 3;

export interface Stretch {
  text: string;
  differs: boolean;
}

/** Each with the whitespace after it. Scripts that have no spaces go by character. */
const wordsOf = (text: string): string[] =>
  text.match(
    /^\s+|(?:[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+)\s*/gu,
  ) ?? [];

function runsOf(words: string[]): string[] {
  const trimmed = words.map((word) => word.trim());
  return trimmed
    .slice(0, Math.max(1, words.length - RUN_WORDS + 1))
    .map((_, at) => trimmed.slice(at, at + RUN_WORDS).join(" "));
}

export function differences(text: string, other: string): Stretch[] {
  const [words, known] = [wordsOf(text), new Set(runsOf(wordsOf(other)))];
  const isShared = runsOf(words).map((run) => known.has(run));
  const stretches: Stretch[] = [];
  for (const [at, word] of words.entries()) {
    const [differs, last] = [!isShared.slice(Math.max(0, at - RUN_WORDS + 1), at + 1).includes(true), stretches.at(-1)];
    if (last?.differs === differs) last.text += word;
    else stretches.push({ text: word, differs });
  }
  return stretches;
}
