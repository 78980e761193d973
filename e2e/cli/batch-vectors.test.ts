// `batch` against the positions that trainers' own loaders read from the same shards, recorded in loader-vectors.json.
//
// A position counts tokens through a set's files, in the order listed. A step has one string for each rank, in which
// " | " parts micro-steps, a space parts rows, and a row's inputs are stretches of START+TOKENS with commas between.
import { readFileSync, truncateSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { bare, datatrove, megatron } from "./format-files.ts";
import { SEPARATOR, shard, test } from "./run.ts";
import { npy } from "./tensor-files.ts";

interface ShardSet {
  format: "llmc" | "npy" | "raw" | "megatron" | "datatrove";
  /** How many tokens each file has. */
  files: Record<string, number>;
  /** Whether documents begin with a separator. Files after the first then begin inside a document. */
  separated?: boolean;
}

interface Recording {
  name: string;
  /** The revision and the code that was run. */
  source: string;
  set: string;
  paths: string[];
  options: string;
  steps: Record<string, string[]>;
  /** The first step for which the loader failed to give a batch. */
  pastEnd?: number;
  /** Arrays that the loader saved beside the data. */
  indexFiles?: Record<string, { descr: string; shape: number[]; values: string }>;
}

const vectors: { documentLengths: number[]; sets: Record<string, ShardSet>; recordings: Recording[] } = JSON.parse(
  readFileSync(join(import.meta.dirname, "loader-vectors.json"), "utf8"),
);

/** The rest of a longer file is a hole, which reads as zeros. */
const MAX_WRITTEN_TOKENS = 5000;

/** Each id is its position mod 5,000, but for separators. The nth file's lengths start at the nth of the list. */
function documentsOf({ separated }: ShardSet, file: number, start: number, end: number): number[][] {
  const documents: number[][] = [];
  for (let at = start; at < Math.min(end, start + MAX_WRITTEN_TOKENS); ) {
    const length = vectors.documentLengths[(file + documents.length) % vectors.documentLengths.length] ?? 0;
    const ids = Array.from({ length: Math.min(length, end - at) }, () => at++ % MAX_WRITTEN_TOKENS);
    if (separated && (file === 0 || documents.length > 0)) ids[0] = SEPARATOR;
    documents.push(ids);
  }
  return documents;
}

const FORMATS: Record<ShardSet["format"], (name: string, documents: number[][]) => object> = {
  llmc: (name, documents) => ({ [name]: shard(documents.flat()) }),
  npy: (name, documents) => ({ [name]: npy("<u2", [documents.flat().length], Uint16Array.from(documents.flat())) }),
  raw: (name, documents) => ({ [name]: bare(documents.flat()) }),
  megatron: (name, documents) => megatron(name, documents),
  datatrove: (name, documents) => datatrove(name.replace(/\.ds$/, ""), documents),
};

/** Writes a set, and gives its ids by position and the position at which each file starts. */
function writeSet(work, set: ShardSet) {
  let end = 0;
  const starts = new Map<string, number>();
  const ids = new Map<number, number>();
  for (const [file, [name, tokens]] of Object.entries(set.files).entries()) {
    const start = end;
    end += tokens;
    const documents = documentsOf(set, file, start, end);
    for (const [written, content] of Object.entries(FORMATS[set.format](name, documents))) {
      work.write(written, content);
      starts.set(work.path(written), start);
    }
    if (set.format === "raw") truncateSync(work.path(name), 2 * tokens);
    for (const [at, id] of documents.flat().entries()) ids.set(start + at, id);
  }
  return { ids, starts };
}

function writeIndexFiles(work, { indexFiles = {} }: Recording): void {
  for (const [name, { descr, shape, values }] of Object.entries(indexFiles)) {
    work.write(name, npy(descr, shape, Int32Array.from(values.split(" "), Number)));
  }
}

const range = (start = 0, length = 0) => Array.from({ length }, (_, at) => start + at);

function rowsOf(ranks: string[]) {
  const positionsOf = (row: string) => row.split(",").flatMap((stretch) => range(...stretch.split("+").map(Number)));
  return ranks.flatMap((microSteps, rank) =>
    microSteps
      .split(" | ")
      .flatMap((rows, microStep) =>
        rows.split(" ").map((text, row) => ({ rank, microStep, row, positions: positionsOf(text) })),
      ),
  );
}

const named = vectors.recordings.map((recording) => [recording.name, recording] as const);

test.for(named)("%s", async ([, recording], { work }) => {
  const { set, paths, options, steps, pastEnd } = recording;
  const { ids, starts } = writeSet(work, vectors.sets[set]);
  writeIndexFiles(work, recording);
  const command = ["batch", ...paths, ...options.split(" "), "--step"];

  for (const [step, ranks] of Object.entries(steps)) {
    const { exit, rows } = await work.json(...command, step);
    expect(exit).toBe(0);
    const ours = rows
      .toSorted((a, b) => a.rank - b.rank || a.microStep - b.microStep || a.row - b.row)
      .map(({ pieces, ...row }) => ({
        ...row,
        positions: pieces.flatMap(({ file, tokenOffset, tokens }) =>
          range((starts.get(resolve(work.folder, file)) ?? Number.NaN) + tokenOffset, tokens),
        ),
      }));
    const theirs = rowsOf(ranks).map((row) => ({ ...row, ids: row.positions.map((at) => ids.get(at) ?? 0) }));
    expect(ours, `step ${step}`).toMatchObject(theirs);
  }
  if (pastEnd !== undefined) expect(await work.run(...command, String(pastEnd))).toMatchObject({ code: 2, stdout: "" });
});

test("GPT-NeoX's index files are refused once the data is rewritten", async ({ work }) => {
  const recording = vectors.recordings.find(({ indexFiles }) => indexFiles) as Recording;
  // As many tokens as before, in documents of other lengths.
  writeSet(work, { format: "megatron", files: { books: vectors.sets[recording.set].files.books } });
  writeIndexFiles(work, recording);
  const { code, stderr } = await work.run("batch", ...recording.paths, ...recording.options.split(" "), "--step", "1");
  expect(code).toBe(2);
  expect(stderr).toContain("no longer fit");
});
