import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function shardNames(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder) : []).filter((name) => name.endsWith(".bin")).sort();
}

/** Says where the shards in two folders first differ, or nothing if they are byte for byte the same. */
export function firstDifference(found: string, expected: string): string | undefined {
  const [names, expectedNames] = [shardNames(found), shardNames(expected)];
  if (expectedNames.length === 0) return `${expected} holds no shards to compare with`;
  if (names.join() !== expectedNames.join()) return `the shards are [${names}], not [${expectedNames}]`;
  for (const name of names) {
    const [bytes, expectedBytes] = [readFileSync(join(found, name)), readFileSync(join(expected, name))];
    if (bytes.equals(expectedBytes)) continue;
    let at = 0;
    while (bytes[at] === expectedBytes[at]) at += 1;
    return `${name} differs from byte ${at}, and has ${bytes.length} bytes against ${expectedBytes.length}`;
  }
  return undefined;
}
