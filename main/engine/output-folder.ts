import { access, constants } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";

export const isWritable = (folder: string): Promise<boolean> =>
  access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );

/** `news.jsonl` gives `news-shards` next to it, and then in each of `elsewhere`. */
export function outputChoices(inputs: string[], elsewhere: string[]) {
  const first = inputs[0] ?? elsewhere[0] ?? "";
  // Several inputs are named after their folder, and kept out of it so that the folder can be dropped whole later.
  const source = inputs.length > 1 ? dirname(first) : first;
  const name = `${basename(source).replace(/(?<=.)\.(parquet|arrow|jsonl|ndjson|json|csv|tsv|txt|md)(\.gz|\.zst)?$/i, "") || "data"}-shards`;
  return [dirname(source), ...elsewhere].map((parent) => {
    const folder = join(parent, name);
    return { parent, folder, insideInput: inputs.some((input) => (folder + sep).startsWith(join(input, sep))) };
  });
}

/** Next to the input. Where that cannot be written, or is input itself, it goes in `home`. */
export async function proposeOutput(inputs: string[], home: string): Promise<string> {
  for (const { parent, folder, insideInput } of outputChoices(inputs, [home])) {
    if (!insideInput && (await isWritable(parent))) return folder;
  }
  return "";
}
