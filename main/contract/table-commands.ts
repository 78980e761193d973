// The command lines that print the window's tables.
import { flag, pathWord, shellWord } from "./command.ts";
import type { DatasetInfo } from "./generated.ts";
import type { VocabularyQuery } from "./sheets.ts";

function command(name: string, { tokenizer }: DatasetInfo, words: string[]): string {
  const named = tokenizer ? flag("--tokenizer", tokenizer.source) : [];
  return ["shardscope", name, ...words, ...named].map(shellWord).join(" ");
}

export function statsCommand(info: DatasetInfo, ...flags: string[]): string {
  return command("stats", info, [...info.paths.map(pathWord), ...flags]);
}

export function vocabularyCommand(info: DatasetInfo, query: VocabularyQuery): string {
  const { filter, kind, ids, occurs, sort, descending } = query;
  return command("vocabulary", info, [
    ...info.paths.map(pathWord),
    ...(filter === "" ? [] : flag("--filter", filter)),
    ...(kind === null ? [] : ["--kind", kind]),
    ...(ids === null ? [] : ["--ids", ids.join("-")]),
    ...(occurs === null ? [] : [occurs ? "--used" : "--unused"]),
    ...(sort === "count" ? [] : ["--sort", sort]),
    ...(descending === (sort === "count") ? [] : ["--reverse"]),
    "--csv",
  ]);
}

type Side = { info: DatasetInfo; shards: number[] };

export function compareCommand(a: Side, b: Side, top: number): string {
  const paths = ({ info, shards }: Side): string[] =>
    shards.length === info.shards.length ? info.paths : shards.flatMap((index) => info.shards[index]?.path ?? []);
  const sides = [...paths(a).map(pathWord), "--against", ...paths(b).map(pathWord)];
  return command("compare", a.info, [...sides, "--top", String(top), "--csv"]);
}
