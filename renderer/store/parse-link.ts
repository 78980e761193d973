// A link as a place. A field that is wrong is refused by name.

import { flagDefaults, TRAINERS } from "../../main/contract/defaults.ts";
import { type DatasetSource, FailureError } from "../../main/contract/host.ts";
import type { Outcome, Query, ReadAs, TokenKind } from "../../main/contract/index.ts";
import { DOCUMENT_SORTS, FLAGS } from "../../main/presentation/cleaning.ts";
import { parseCount, parseShare } from "../../main/presentation/count.ts";
import { isLink } from "../../main/presentation/link.ts";
import { OVERLAP_LISTS } from "../../main/presentation/overlap.ts";
import { grouped, parseIds, parseNumbers } from "../../main/presentation/query.ts";
import { DTYPES, parseShape, SHARD_FORMATS } from "../../main/presentation/reading.ts";
import { WHOLE_VOCABULARY } from "../../main/presentation/tables.ts";
import { KIND_NAMES } from "../../main/presentation/token-wording.ts";
import type { Slot } from "../../main/presentation/training.ts";
import {
  type DocumentQuery,
  firstSpot,
  MEMORY_PANES,
  type Place,
  ROW_SORTS,
  type SideChoice,
  type Spot,
  selectionOf,
  TOKEN_PANES,
  type TrainingSpot,
} from "./place.ts";

const MAX_SHARDS = 1 << 20;
const KINDS = Object.keys(KIND_NAMES) as TokenKind[];
const COPY_AGAIN = "Use the whole of what Edit > Copy Link gave.";

function parseRange(text: string): [number, number] | null {
  const [first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(text)?.slice(1) ?? [];
  return Number(first) <= Number(last) && Number.isSafeInteger(Number(last)) ? [Number(first), Number(last)] : null;
}

function parseRuns(text: string): number[] | null {
  const indexes: number[] = [];
  for (const run of text.split(",").filter(Boolean).map(parseRange)) {
    if (!run || run[0] <= (indexes.at(-1) ?? -1) || run[1] > MAX_SHARDS) return null;
    for (let index = run[0]; index <= run[1]; index++) indexes.push(index);
  }
  return indexes;
}

function oneOf<T extends string>(choices: readonly T[]): (text: string) => T | null {
  return (text) => choices.find((choice) => choice === text) ?? null;
}

/** Null for a field that is absent. */
function read<T>(fields: URLSearchParams, name: string, parse: (text: string) => T | null): T | null {
  const text = fields.get(name);
  const value = text === null ? null : parse(text);
  if (text === null || value !== null) return value;
  const message = `The link's "${name}" cannot be "${text.slice(0, 40)}".`;
  throw new FailureError({ code: "bad-option", message, hint: COPY_AGAIN });
}

function readSource(fields: URLSearchParams, prefix = ""): DatasetSource | null {
  const given = Object.entries({
    format: read(fields, `${prefix}input-format`, oneOf(SHARD_FORMATS)),
    dtype: read(fields, `${prefix}dtype`, oneOf(DTYPES)),
    offset: read(fields, `${prefix}offset`, parseCount),
    shape: read(fields, `${prefix}shape`, parseShape),
    tensor: fields.get(`${prefix}tensor`),
  }).filter(([, value]) => value !== null);
  const readAs: ReadAs = Object.fromEntries(given);
  const paths = fields.getAll(`${prefix}path`).filter(Boolean);
  const [tokenizer, separator] = [fields.get(`${prefix}tokenizer`), fields.get(`${prefix}separator`)];
  return paths.length > 0 ? { paths, tokenizer, separator, ...(given.length > 0 && { readAs }) } : null;
}

function readQuery(fields: URLSearchParams): Query | null {
  const [text, ids, tokenKind] = [
    fields.get("find"),
    read(fields, "ids", parseIds),
    read(fields, "kind", oneOf(KINDS)),
  ];
  const [range, lengths] = [read(fields, "id-range", parseRange), read(fields, "length", parseRange)];
  const [pattern, ignoreCase] = [fields.get("regex"), read(fields, "case", oneOf(["ignore"])) !== null];
  if (text) return { kind: "text", text, ignoreCase };
  if (pattern) return { kind: "pattern", text: pattern, ignoreCase };
  if (ids) return { kind: "ids", ids };
  if (range) return { kind: "id-range", first: range[0], last: range[1] };
  if (tokenKind) return { kind: "of-kind", tokenKind };
  return lengths && { kind: "documents", shortest: lengths[0], longest: lengths[1] };
}

function readSide(fields: URLSearchParams, name: string): SideChoice {
  const shards = fields.get(name) === "all" ? null : read(fields, name, parseRuns);
  return { other: readSource(fields, `${name}-`), shards, among: fields.get(`${name}-among`) };
}

function readDocuments(fields: URLSearchParams): DocumentQuery {
  const flags = fields
    .getAll("flag")
    .flatMap((flag) => read(new URLSearchParams({ flag }), "flag", oneOf(FLAGS)) ?? []);
  return {
    filter: {
      flags,
      pattern: fields.get("match"),
      source: fields.get("source"),
      minTokens: read(fields, "min-tokens", parseCount),
      maxTokens: read(fields, "max-tokens", parseCount),
      range: read(fields, "range", parseRange),
      numbers: read(fields, "numbers", parseNumbers) ?? [],
      sample: read(fields, "sample", parseShare),
      seed: read(fields, "seed", parseCount) ?? 0,
    },
    flagging: {
      similarity: read(fields, "similarity", parseShare) ?? flagDefaults.similarity,
      benchmarks: fields.getAll("benchmark"),
      textField: fields.get("text-field") ?? flagDefaults.textField,
      against: fields.getAll("against"),
    },
    sort: read(fields, "sort", oneOf(DOCUMENT_SORTS)) ?? "document",
    descending: read(fields, "order", oneOf(["ascending", "descending"])) === "descending",
  };
}

function parseSlot(text: string): Slot | null {
  const [rank, microStep, row] = /^(\d{1,9})-(\d{1,9})-(\d{1,9})$/.exec(text)?.slice(1).map(Number) ?? [];
  return rank === undefined || microStep === undefined || row === undefined ? null : { microStep, rank, row };
}

function readTraining(fields: URLSearchParams): TrainingSpot {
  const paths = fields.getAll("log");
  const parseSetting = (text: string): string[] | null => /^([\w-]+)=(.+)$/s.exec(text)?.slice(1) ?? null;
  const settings = fields.getAll("set").map((set) => read(new URLSearchParams({ set }), "set", parseSetting) ?? []);
  return {
    run: {
      trainer: read(fields, "trainer", oneOf(TRAINERS)),
      settings: Object.fromEntries(settings),
      log: paths.length > 0 ? { paths, metric: fields.get("metric") } : null,
    },
    step: read(fields, "step", parseCount),
    row: read(fields, "row", parseSlot),
    order: {
      key: read(fields, "sort", oneOf(ROW_SORTS)) ?? "oddness",
      descending: read(fields, "order", oneOf(["ascending", "descending"])) !== "ascending",
    },
  };
}

function readSpot(fields: URLSearchParams, view: string): Partial<Spot> {
  if (view === "browse") {
    const at = read(fields, "at", parseCount);
    const selection = at === null ? null : selectionOf(at, read(fields, "count", parseCount) ?? 1);
    const target = readQuery(fields);
    const query = target && grouped(target, read(fields, "by", oneOf(["document"])) !== null);
    return { top: read(fields, "top", parseCount) ?? at ?? 0, selection, query };
  }
  if (view === "tokens") {
    const used = read(fields, "used", oneOf(["yes", "no"]));
    return {
      tokenPane: read(fields, "pane", oneOf(TOKEN_PANES)) ?? "distributions",
      vocabulary: {
        filter: fields.get("filter") ?? "",
        kind: read(fields, "kind", oneOf(KINDS)),
        ids: read(fields, "id-range", parseRange),
        occurs: used === null ? null : used === "yes",
        sort: read(fields, "sort", oneOf(["id", "count", "text"] as const)) ?? WHOLE_VOCABULARY.sort,
        descending: read(fields, "order", oneOf(["ascending", "descending"])) !== "ascending",
      },
      overlapList: read(fields, "documents", oneOf(OVERLAP_LISTS)),
      sides: fields.has("a") || fields.has("b") ? { a: readSide(fields, "a"), b: readSide(fields, "b") } : null,
    };
  }
  if (view === "documents") return { documents: readDocuments(fields), document: read(fields, "document", parseCount) };
  if (view === "training") return { training: readTraining(fields) };
  if (view === "memory") return { memoryPane: read(fields, "pane", oneOf(MEMORY_PANES)) ?? "pages" };
  const element = read(fields, "element", parseCount);
  return { findingCode: fields.get("code"), file: fields.get("file"), tensor: fields.get("name"), element };
}

/** Fields that it does not know are passed over, so that a later release may add some. */
export function parseLink(link: string): Outcome<Place> {
  const fields = new URLSearchParams(isLink(link) ? link.trim().replace(/^(shardscope:[^?]*\?|[^#]*#)/, "") : "");
  try {
    const [source, view] = [readSource(fields), fields.get("view") ?? "overview"];
    if (source) return { ok: true, value: { source, spot: { ...firstSpot(), view, ...readSpot(fields, view) } } };
    const message = "This is not a link to a place in a dataset.";
    return { ok: false, failure: { code: "bad-option", message, hint: COPY_AGAIN } };
  } catch (error) {
    if (error instanceof FailureError) return { ok: false, failure: error.failure };
    throw error;
  }
}
