// Where the user is, as one value. History, a reload and a link each keep a `Place`, and what is on screen follows it.
import { EVERY_DOCUMENT, flagDefaults } from "../../main/contract/defaults.ts";
import type { DatasetSource } from "../../main/contract/host.ts";
import type {
  DatasetInfo,
  DocumentFilter,
  DocumentSort,
  FlagOptions,
  Query,
  RunQuery,
} from "../../main/contract/index.ts";
import { datasetCommand } from "../../main/presentation/command.ts";
import type { OverlapList } from "../../main/presentation/overlap.ts";
import { holdsFloats } from "../../main/presentation/reading.ts";
import { type VocabularyQuery, WHOLE_VOCABULARY } from "../../main/presentation/tables.ts";
import type { Slot } from "../../main/presentation/training.ts";

/** The tokens from `at` up to, but not including, `end`. */
export interface Span {
  at: number;
  end: number;
}

/** Each end is one token, or the few that spell one character. The keys move `head`. */
export interface Selection {
  anchor: Span;
  head: Span;
}

export const TOKEN_PANES = ["distributions", "vocabulary", "compare"] as const;
export type TokenPane = (typeof TOKEN_PANES)[number];
export const MEMORY_PANES = ["pages", "loader", "experiment"] as const;
export type MemoryPane = (typeof MEMORY_PANES)[number];

export type SideName = "a" | "b";

export interface SideChoice {
  /** Null for the open dataset. */
  other: DatasetSource | null;
  /** Indexes, ascending. Null for all. */
  shards: number[] | null;
  /** A checksum of the names that the indexes count in, so that they never stand for other shards. */
  among: string | null;
}

/** Which documents are listed, and in which order. */
export interface DocumentQuery {
  filter: DocumentFilter;
  flagging: FlagOptions;
  sort: DocumentSort;
  descending: boolean;
}

export const ROW_SORTS = ["oddness", "slot", "loops", "rare", "garbled", "entropy"];

export interface TrainingSpot {
  run: RunQuery;
  step: number | null;
  /** The one whose documents are shown. */
  row: Slot | null;
  order: { key: string; descending: boolean };
}

/** A place within a dataset. Each view's part is kept while another view is up. */
export interface Spot {
  /** An id from the table of views. */
  view: string;
  shardOrder: { key: string; descending: boolean };
  /** The position of the first token on screen in Browse. */
  top: number;
  selection: Selection | null;
  /** The search whose hits Browse lists. */
  query: Query | null;
  documents: DocumentQuery;
  /** The one whose text Documents shows. */
  document: number | null;
  tokenPane: TokenPane;
  vocabulary: VocabularyQuery;
  /** Null for the sides that a comparison starts with. */
  sides: Record<SideName, SideChoice> | null;
  /** The documents that a comparison lists. Null while it compares tokens. */
  overlapList: OverlapList | null;
  /** The code whose findings alone Checks lists. */
  findingCode: string | null;
  memoryPane: MemoryPane;
  training: TrainingSpot;
  /** What Values shows: a file's path, one of its tensors, and the element that is picked out. Null for the first. */
  file: string | null;
  tensor: string | null;
  element: number | null;
}

export interface Place {
  source: DatasetSource;
  spot: Spot;
}

/** New objects each time, since a table keeps its scroll position under its query. */
export function firstSpot(): Spot {
  return {
    view: "overview",
    shardOrder: { key: "stream", descending: false },
    top: 0,
    selection: null,
    query: null,
    documents: { filter: EVERY_DOCUMENT, flagging: flagDefaults, sort: "document", descending: false },
    document: null,
    tokenPane: "distributions",
    vocabulary: { ...WHOLE_VOCABULARY },
    sides: null,
    overlapList: null,
    findingCode: null,
    memoryPane: "pages",
    training: {
      run: { trainer: null, settings: {}, log: null },
      step: null,
      row: null,
      order: { key: "oddness", descending: true },
    },
    file: null,
    tensor: null,
    element: null,
  };
}

export function spanOf({ anchor, head }: Selection): Span {
  return { at: Math.min(anchor.at, head.at), end: Math.max(anchor.end, head.end) };
}

export function selectionOf(at: number, length: number): Selection {
  const end = at + Math.max(1, length);
  return { anchor: { at, end: at + 1 }, head: { at: end - 1, end } };
}

/** For plain data whose keys are in one order. */
export function isSame(first: unknown, second: unknown): boolean {
  return first === second || JSON.stringify(first) === JSON.stringify(second);
}

/** Equal for two sources that read the same files in the same way. */
export function sourceKey(source: DatasetSource): string {
  return datasetCommand("", source, []);
}

/** A spot may be from before the files or the tokenizer changed. This leaves out what the dataset cannot show. */
export function fitSpot(spot: Spot, info: DatasetInfo): Spot {
  const { view, top, selection, query, vocabulary } = spot;
  const lacksText = info.tokenizer === null;
  return {
    ...spot,
    view:
      holdsFloats(info) && ["overview", "browse", "documents", "tokens", "training"].includes(view) ? "values" : view,
    top: Math.max(0, Math.min(top, info.tokens - 1)),
    selection: selection && spanOf(selection).end <= info.tokens ? selection : null,
    query: lacksText && query && ["text", "pattern", "of-kind"].includes(query.kind) ? null : query,
    vocabulary:
      lacksText && (vocabulary.kind || vocabulary.occurs === false)
        ? { ...vocabulary, kind: null, occurs: null }
        : vocabulary,
  };
}
