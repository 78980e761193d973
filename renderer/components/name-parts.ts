// Divides a shard's name, so that a narrow column cuts what the names of a set share and keeps what tells them apart.

/** The end of the distinct part holds the shard's number, and is never cut. */
const KEPT_CHARACTERS = 8;

/** Runs of letters, runs of digits, and single signs. A name is only divided between them. */
const words = (name: string): string[] => name.match(/[\p{L}\p{M}]+|\d+|./gsu) ?? [];

function sharedCount(names: string[][]): number {
  const [first = []] = names;
  const differs = first.findIndex((word, index) => names.some((other) => other[index] !== word));
  return Math.max(0, differs);
}

export type NameParts = [sharedStart: string, distinct: string, distinctEnd: string, sharedEnd: string];

export function nameDivider(names: string[]): (name: string) => NameParts {
  const all = names.map(words);
  const start = sharedCount(all);
  const end = sharedCount(all.map((name) => name.slice(start).reverse()));
  return (name) => {
    const own = words(name);
    const last = Math.max(start, own.length - end);
    const distinct = Array.from(own.slice(start, last).join(""));
    const parts = [
      own.slice(0, start),
      distinct.slice(0, -KEPT_CHARACTERS),
      distinct.slice(-KEPT_CHARACTERS),
      own.slice(last),
    ];
    return parts.map((part) => part.join("")) as NameParts;
  };
}
