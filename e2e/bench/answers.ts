// The ids of a corpus as Shardscope writes them, in shards, or as peer_tokenize.py does, beside their lengths.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { shardNames } from "../interop/shards.ts";

const HEADER_BYTES = 1024;
const NARROW_MAGIC = 20240520;

/** Each document's ids, as they are stored. Every shard starts with a separator. */
function* inShards(folder: string): Generator<Uint8Array> {
  for (const name of shardNames(folder)) {
    const file = readFileSync(join(folder, name));
    const bytes = new Uint8Array(file.subarray(HEADER_BYTES));
    const ids = file.readInt32LE() === NARROW_MAGIC ? new Uint16Array(bytes.buffer) : new Uint32Array(bytes.buffer);
    for (let start = 0; start < ids.length; ) {
      const next = ids.indexOf(ids[0] ?? 0, start + 1);
      const end = next < 0 ? ids.length : next;
      yield bytes.subarray((start + 1) * ids.BYTES_PER_ELEMENT, end * ids.BYTES_PER_ELEMENT);
      start = end;
    }
  }
}

function* besideLengths(folder: string): Generator<Uint8Array> {
  const bytes = readFileSync(join(folder, "ids"));
  const lengths = new Uint32Array(new Uint8Array(readFileSync(join(folder, "lengths"))).buffer);
  const width = bytes.length / lengths.reduce((sum, length) => sum + length, 0);
  let start = 0;
  for (const length of lengths) {
    yield bytes.subarray(start, start + length * width);
    start += length * width;
  }
}

function digests(folder: string): string[] {
  const documents = existsSync(join(folder, "lengths")) ? besideLengths(folder) : inShards(folder);
  return Array.from(documents, (ids) => createHash("sha1").update(ids).digest("base64"));
}

/** Names the first document whose ids differ, or says nothing if all are equal. */
export function documentDifference(foundAt: string, expectedAt: string): string | undefined {
  const [found, expected] = [digests(foundAt), digests(expectedAt)];
  if (expected.length === 0) return `${expectedAt} holds no documents to compare with`;
  if (found.length !== expected.length) return `${found.length} documents against ${expected.length}`;
  const differs = expected.findIndex((digest, index) => digest !== found[index]);
  return differs < 0 ? undefined : `document ${differs} has other ids`;
}
