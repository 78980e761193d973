import { access, constants } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";

const writable = (folder: string): Promise<boolean> =>
  access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );

/** `news.jsonl` gives `news-shards` next to it. Where that cannot be written, or is input itself, it goes in `home`. */
export async function proposeOutput(inputs: string[], home: string): Promise<string> {
  const first = inputs[0] ?? home;
  // Several inputs are named after their folder, and kept out of it so that the folder can be dropped whole later.
  const source = inputs.length > 1 ? dirname(first) : first;
  const name = `${basename(source).replace(/(?<=.)\.(parquet|arrow|jsonl|ndjson|json|csv|tsv|txt|md)(\.gz|\.zst)?$/i, "") || "data"}-shards`;
  for (const parent of [dirname(source), home]) {
    const folder = join(parent, name);
    const insideInput = inputs.some((input) => (folder + sep).startsWith(join(input, sep)));
    if (!insideInput && (await writable(parent))) return folder;
  }
  return "";
}
