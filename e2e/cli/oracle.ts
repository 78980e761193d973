// What the statistics should be, worked out the slow way from ids and from tokenizer.json, without the engine.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const SEPARATOR = 50256;
const RESOURCES = join(import.meta.dirname, "..", "..", "resources");

export const sum = (values: Iterable<number>): number => [...values].reduce((total, value) => total + value, 0);

/** The sample corpus: real prose and code in several scripts. */
export function sampleTexts(): string[] {
  const lines = readFileSync(join(RESOURCES, "sample", "sample.jsonl"), "utf8")
    .trimEnd()
    .split("\n");
  return lines.map((line) => JSON.parse(line).text);
}

function readGpt2Bytes(): Buffer[] {
  const everyByte = Array.from({ length: 256 }, (_, byte) => byte);
  const escaped = everyByte.filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173);
  const byteOf = (character: string): number => escaped[character.charCodeAt(0) - 256] ?? character.charCodeAt(0);
  const { model } = JSON.parse(readFileSync(join(RESOURCES, "tokenizers", "gpt2", "tokenizer.json"), "utf8"));
  const bytes: Buffer[] = [];
  for (const [token, id] of Object.entries<number>(model.vocab)) bytes[id] = Buffer.from([...token].map(byteOf));
  return bytes;
}

/** By id. */
export const GPT2_BYTES = readGpt2Bytes();

/** Null for a token that is not whole characters. */
export function textOf(id: number): string | null {
  const bytes = GPT2_BYTES[id];
  return bytes && Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : null;
}

export function kindOf(id: number): string {
  const text = textOf(id);
  if (id >= SEPARATOR) return id === SEPARATOR ? "special" : "unknown";
  if (text === null) return "partial-bytes";
  const [letter] = /\p{Alphabetic}/u.exec(text) ?? [];
  if (!letter) return /\p{N}/u.test(text) ? "digits" : /^\p{White_Space}+$/u.test(text) ? "whitespace" : "punctuation";
  if (/\p{sc=Latin}/u.test(letter)) return "latin";
  if (/\p{sc=Cyrillic}/u.test(letter)) return "cyrillic";
  return /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Bopomofo}]/u.test(letter)
    ? "cjk"
    : "other-script";
}

export function countsOf(ids: number[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
  return counts;
}

/** Pairs of id and count, the most frequent first and ties by id. */
export function ranked(ids: number[]): Array<[number, number]> {
  return [...countsOf(ids)].sort(([idA, countA], [idB, countB]) => countB - countA || idA - idB);
}

const bits = (share: number): number => (share > 0 ? -share * Math.log2(share) : 0);

export function entropy(ids: number[]): number {
  return sum([...countsOf(ids).values()].map((count) => bits(count / ids.length)));
}

/** By id: the entropy of the mixture less the mean of the two entropies. */
export function divergences(a: number[], b: number[]): Map<number, number> {
  const [inA, inB] = [countsOf(a), countsOf(b)];
  const term = (id: number): [number, number] => {
    const [p, q] = [(inA.get(id) ?? 0) / a.length, (inB.get(id) ?? 0) / b.length];
    return [id, bits((p + q) / 2) - (bits(p) + bits(q)) / 2];
  };
  return new Map([...inA.keys(), ...inB.keys()].map(term));
}

export const distance = (a: number[], b: number[]): number => Math.sqrt(sum(divergences(a, b).values()));

/** Rising, for a stream in which a separator leads each document. */
export function documentLengths(ids: number[]): number[] {
  const starts = ids.flatMap((id, at) => (id === SEPARATOR ? [at] : []));
  return starts.map((start, index) => (starts[index + 1] ?? ids.length) - start).sort((a, b) => a - b);
}

/** One record for each line after the first, by RFC 4180. */
export function parseCsv(csv: string): Array<Record<string, string>> {
  const lines: string[][] = [[]];
  for (const [, quoted, bare = "", end] of csv.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    lines.at(-1)?.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== ",") lines.push([]);
  }
  const [head = [], ...rows] = lines.slice(0, -1);
  return rows.map((row) => Object.fromEntries(head.map((name, column) => [name, row[column] ?? ""])));
}
