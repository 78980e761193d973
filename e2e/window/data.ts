// Builds the files that the tests drop, without the engine's help.
import {
  closeSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";

const root = join(import.meta.dirname, "..", "..");

export const HEADER_BYTES = 1024;

/** Some of GPT-2's ids. `byteE2` alone is the start of a character that never ends. */
export const GPT2 = { separator: 50256, hello: 15496, world: 995, stop: 13, newline: 198, the: 262, byteE2: 158 };

export const GPT2_FILE = join(root, "resources", "tokenizers", "gpt2", "tokenizer.json");

function header(magic: number, version: number, tokens: number): Buffer {
  const bytes = Buffer.alloc(HEADER_BYTES);
  bytes.writeInt32LE(magic, 0);
  bytes.writeInt32LE(version, 4);
  bytes.writeInt32LE(tokens, 8);
  return bytes;
}

export function writeFile(path: string, contents: string | Buffer): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
  return path;
}

export function writeJsonl(path: string, records: object[]): string {
  return writeFile(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}

export function writeShard(path: string, ids: number[]): string {
  return writeFile(path, Buffer.concat([header(20240520, 1, ids.length), Buffer.from(Uint16Array.from(ids).buffer)]));
}

/** A uint32 shard that is a hole, so id 0, but for its two ends. */
export function writeSparseShard(path: string, tokens: number, head: number[], tail: number[]): string {
  writeFile(path, Buffer.concat([header(20240801, 7, tokens), Buffer.from(Uint32Array.from(head).buffer)]));
  const file = openSync(path, "r+");
  writeSync(file, Uint32Array.from(tail), 0, tail.length * 4, HEADER_BYTES + (tokens - tail.length) * 4);
  closeSync(file);
  return path;
}

export function readShard(path: string): number[] {
  return [...new Uint16Array(Uint8Array.from(readFileSync(path).subarray(HEADER_BYTES)).buffer)];
}

/** Documents of 100 tokens: a separator, then "Hello world." 33 times. */
export function greetings(documents: number): number[] {
  const sentences = Array.from({ length: 33 }, () => [GPT2.hello, GPT2.world, GPT2.stop]).flat();
  return Array.from({ length: documents }, () => [GPT2.separator, ...sentences]).flat();
}

/** A tokenizer with one id for each word, which takes the engine's general path. */
export function writeWordTokenizer(path: string, words: string[]): string {
  const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true };
  const vocab = Object.fromEntries(["<|endoftext|>", "?", ...words].map((word, id) => [word, id]));
  return writeFile(
    path,
    JSON.stringify({
      version: "1.0",
      added_tokens: [{ id: 0, content: "<|endoftext|>", ...flags }],
      pre_tokenizer: { type: "Whitespace" },
      model: { type: "WordLevel", vocab, unk_token: "?" },
    }),
  );
}

/** A set as nanoGPT's character scripts write it: bare ids, and a pickled table of the text's own characters. */
export function writeCharacterSet(folder: string, text: string): string {
  const characters = [...new Set(text)].sort();
  const table = characters.map((character) => `\x8c\x01${character}`).join("");
  writeFile(join(folder, "meta.pkl"), Buffer.from(`\x80\x04}\x8c\x04itos](${table}es.`, "latin1"));
  writeFile(join(folder, "train.bin"), Buffer.from(Uint16Array.from(text, (it) => characters.indexOf(it)).buffer));
  return folder;
}

/** Links make gigabytes of input from one small file: minutes of work, which no test waits for. */
export function writeEndlessCorpus(folder: string): string {
  const first = writeJsonl(join(folder, "0.jsonl"), Array(4000).fill({ text: "one two ".repeat(250) }));
  for (let copy = 1; copy < 1000; copy++) linkSync(first, join(folder, `${copy}.jsonl`));
  return folder;
}

/** Likewise for reading: 800 GB of shards that begin with a document and are holes from there on. */
export function writeEndlessSet(folder: string): string {
  for (let number = 0; number < 100; number++) {
    writeSparseShard(join(folder, `a_train_${String(number).padStart(6, "0")}.bin`), 2e9, greetings(1), [GPT2.stop]);
  }
  copyFileSync(GPT2_FILE, join(folder, "tokenizer.json"));
  return folder;
}

/** Its first shard is small, so that an export of it soon has something to resume from. */
export function writeResumableSet(folder: string): string {
  writeSparseShard(join(writeEndlessSet(folder), "a_train_000000.bin"), 1000, greetings(1), [0]);
  return folder;
}
