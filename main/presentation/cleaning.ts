// How flags and cleaning are put into words and commands, the same in the window and the terminal.
import { dropDefaults, flagDefaults } from "../contract/defaults.ts";
import type { DatasetSource } from "../contract/host.ts";
import type {
  BenchmarkReport,
  CleaningRecord,
  CleanOptions,
  DocumentFilter,
  DocumentRow,
  Flag,
  FlagOptions,
  ListOptions,
} from "../contract/index.ts";
import { benchmarkWords, datasetCommand, given, pathWord } from "./command.ts";
import { pathName } from "./path-name.ts";
import { counted, exact, percent } from "./wording.ts";

export const FLAG_WORDING: Record<Flag, { title: string; meaning: string }> = {
  duplicate: { title: "Duplicate", meaning: "Has the same tokens as an earlier document in its split" },
  "near-duplicate": {
    title: "Near-duplicate",
    meaning: "Is nearly or exactly the same as an earlier one that is kept",
  },
  leak: { title: "Leak", meaning: "Is in train, and copies or nearly copies a validation document" },
  contaminated: { title: "Contaminated", meaning: "Holds an item of a benchmark" },
  loop: { title: "Loop", meaning: "Is mostly one phrase, over and over" },
  garbled: { title: "Garbled", meaning: "Is mojibake, a Python literal, a placeholder or the like" },
  sensitive: { title: "Sensitive", meaning: "Holds an e-mail address, a private key or an access token" },
};

export const FLAGS = Object.keys(FLAG_WORDING) as Flag[];

const OTHER_REASONS: Record<string, string> = {
  match: "Matches the expression",
  "too-short": "Too short",
  "too-long": "Too long",
  listed: "Listed",
};

export function reasonTitle(reason: string): string {
  return OTHER_REASONS[reason] ?? FLAG_WORDING[reason as Flag]?.title ?? reason;
}

/** "copy of 12", "93% like 12 of the other set", or nothing. */
export function matchLine({ matches, matchesOtherSet, similarity }: DocumentRow): string {
  if (matches === null) return "";
  const relation = similarity === 1 ? "copy of" : `${Math.round((similarity ?? 0) * 100)}% like`;
  return `${relation} ${exact(matches)}${matchesOtherSet ? " of the other set" : ""}`;
}

export function benchmarkLine({ file, items, tooShort, itemsHit }: BenchmarkReport): string {
  const skipped = tooShort > 0 ? ` ${counted(tooShort, "more item")} too short to look for.` : "";
  return `${pathName(file)}: ${exact(itemsHit)} of ${counted(items - tooShort, "item")} found in the data.${skipped}`;
}

export function removedTotals({ removed, removedTokens }: CleaningRecord): { documents: number; tokens: number } {
  const sum = (counts: CleaningRecord["removed"]): number =>
    Object.values(counts).reduce<number>((all, it) => all + (it ?? 0), 0);
  return { documents: sum(removed), tokens: sum(removedTokens) };
}

/** "1,000 documents = 990 kept + 10 removed (0.8% of the tokens)". */
export function cleaningLine(record: CleaningRecord): string {
  const [{ documents, tokens }, { documentsBefore, tokensBefore }] = [removedTotals(record), record];
  const parts = `${exact(documentsBefore - documents)} kept + ${exact(documents)} removed`;
  return `${counted(documentsBefore, "document")} = ${parts} (${percent(tokens / tokensBefore)} of the tokens)`;
}

function flaggingWords({ similarity, benchmarks, textField, against }: FlagOptions): string[] {
  return [
    ...benchmarkWords({ paths: benchmarks, textField }),
    ...against.flatMap((path) => ["--against", pathWord(path)]),
    ...given({
      "--similarity": similarity === flagDefaults.similarity ? null : similarity,
    }),
  ];
}

export const DOCUMENT_SORTS: Array<ListOptions["sort"]> = [
  "document",
  "tokens",
  "start",
  "source",
  "flags",
  "similarity",
  "matches",
];

/** The worst come first: the longest, the most flagged, the most alike. */
export const fallsByDefault = (sort: ListOptions["sort"]): boolean => ["tokens", "flags", "similarity"].includes(sort);

export function documentsCommand(
  source: DatasetSource,
  { flags, pattern, source: from, minTokens, maxTokens, range, numbers, sample, seed }: DocumentFilter,
  flagging: FlagOptions,
  { sort, descending }: Pick<ListOptions, "sort" | "descending">,
): string {
  return datasetCommand("documents", source, [
    ...given({
      "--flag": flags.join() || null,
      "--match": pattern,
      "--source": from,
      "--min-tokens": minTokens,
      "--max-tokens": maxTokens,
      "--range": range?.join("-") ?? null,
      "--numbers": numbers.join() || null,
      "--sample": sample,
      "--seed": seed || null,
      "--sort": sort === "document" ? null : sort,
    }),
    ...(descending === fallsByDefault(sort) ? [] : ["--reverse"]),
    ...flaggingWords(flagging),
  ]);
}

export function cleanCommand(source: DatasetSource, options: Omit<CleanOptions, "dataset">): string {
  const { drop, flagging, format, out, overwrite, resume } = options;
  const isUsual = drop.flags.toSorted().join() === dropDefaults.flags.join();
  return datasetCommand("clean", source, [
    ...given({
      "--out": out,
      "--format": format,
      "--drop": isUsual ? null : drop.flags.join() || "none",
      "--drop-match": drop.pattern,
      "--drop-list": drop.list,
      "--drop-documents": drop.documents.join() || null,
      "--keep-documents": drop.except.join() || null,
      "--min-tokens": drop.minTokens,
      "--max-tokens": drop.maxTokens,
    }),
    ...flaggingWords(flagging),
    ...(overwrite ? ["--overwrite"] : []),
    ...(resume ? ["--resume"] : []),
  ]);
}
