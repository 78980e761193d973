// The command lines that print the window's tables.

import type { DatasetSource } from "../contract/host.ts";
import type { DatasetInfo } from "../contract/index.ts";
import { datasetCommand, flag, pathWord } from "./command.ts";
import type { VocabularyQuery } from "./tables.ts";

export function vocabularyCommand(source: DatasetSource, query: VocabularyQuery): string {
  const { filter, kind, ids, occurs, sort, descending } = query;
  return datasetCommand("vocabulary", source, [
    ...(filter === "" ? [] : flag("--filter", filter)),
    ...(kind === null ? [] : ["--kind", kind]),
    ...(ids === null ? [] : ["--ids", ids.join("-")]),
    ...(occurs === null ? [] : [occurs ? "--used" : "--unused"]),
    ...(sort === "count" ? [] : ["--sort", sort]),
    ...(descending === (sort === "count") ? [] : ["--reverse"]),
    "--csv",
  ]);
}

/** One side of a comparison. */
export interface Side {
  info: DatasetInfo;
  source: DatasetSource;
  /** Indexes into its shards, ascending. */
  shards: number[];
}

export function compareCommand(a: Side, b: Side, top: number, byDocuments = false): string {
  const paths = ({ info, shards }: Side): string[] =>
    shards.length === info.shards.length ? info.paths : shards.flatMap((index) => info.shards[index]?.path ?? []);
  const isChosen = a.source.tokenizer !== null || b.source.tokenizer !== null;
  const tokenizerB = isChosen && b.info.tokenizer ? flag("--against-tokenizer", b.info.tokenizer.source) : [];
  const rest = [
    "--against",
    ...paths(b).map(pathWord),
    ...tokenizerB,
    "--top",
    String(top),
    byDocuments ? "--documents" : "--csv",
  ];
  // No count of tokens depends on the separator.
  return datasetCommand(
    "compare",
    { ...a.source, separator: byDocuments ? a.source.separator : null, paths: paths(a) },
    rest,
  );
}
