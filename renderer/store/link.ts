// A place as the fields of a link. People keep links, so a field's name and meaning never change.
import { flagDefaults } from "../../main/contract/defaults.ts";
import type { DatasetSource } from "../../main/contract/host.ts";
import type { Query } from "../../main/contract/index.ts";
import { type DocumentQuery, type Place, type SideChoice, type Spot, spanOf, type TrainingSpot } from "./place.ts";

/** A list repeats its name, and a field with no value is left out. */
type Fields = Record<string, string | string[] | number | null | undefined | false>;

const unless = <T>(usual: T, value: T): T | null => (value === usual ? null : value);

function sourceFields({ paths, tokenizer, separator, readAs = {} }: DatasetSource, prefix = ""): Fields {
  const { format, dtype, offset, shape, tensor } = readAs;
  const fields = {
    path: paths,
    tokenizer,
    separator,
    "input-format": format,
    dtype,
    offset,
    shape: shape?.join("x"),
    tensor,
  };
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [prefix + name, value]));
}

function queryFields(query: Query): Fields {
  if (query.kind === "text") return { find: query.text, case: query.ignoreCase && "ignore" };
  if (query.kind === "pattern") return { regex: query.text, case: query.ignoreCase && "ignore" };
  if (query.kind === "ids") return { ids: query.ids.join() };
  if (query.kind === "id-range") return { "id-range": `${query.first}-${query.last}` };
  return query.kind === "of-kind" ? { kind: query.tokenKind } : { length: `${query.shortest}-${query.longest}` };
}

/** [0, 1, 2, 5] as "0-2,5". */
function runs(indexes: number[]): string {
  const starts = indexes.filter((index, at) => indexes[at - 1] !== index - 1);
  const ends = indexes.filter((index, at) => indexes[at + 1] !== index + 1);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}-${ends[at]}`)).join();
}

function sideFields({ other, shards, among }: SideChoice, name: string): Fields {
  return {
    [name]: shards ? runs(shards) : "all",
    [`${name}-among`]: among,
    ...(other && sourceFields(other, `${name}-`)),
  };
}

function documentFields({ filter, flagging, sort, descending }: DocumentQuery): Fields {
  return {
    flag: filter.flags,
    match: filter.pattern,
    source: filter.source,
    "min-tokens": filter.minTokens,
    "max-tokens": filter.maxTokens,
    range: filter.range?.join("-"),
    numbers: filter.numbers.join() || null,
    sample: filter.sample,
    seed: unless(0, filter.seed),
    similarity: unless(flagDefaults.similarity, flagging.similarity),
    benchmark: flagging.benchmarks,
    "text-field": unless(flagDefaults.textField, flagging.textField),
    against: flagging.against,
    sort: unless("document", sort),
    order: descending && "descending",
  };
}

function trainingFields({ run, step, row, order }: TrainingSpot): Fields {
  return {
    trainer: run.trainer,
    log: run.log?.paths,
    metric: run.log?.metric,
    set: Object.entries(run.settings).map(([name, value]) => `${name}=${value}`),
    step,
    row: row && [row.rank, row.microStep, row.row].join("-"),
    sort: unless("oddness", order.key),
    order: !order.descending && "ascending",
  };
}

/** Only the part that its view shows. */
function spotFields(spot: Spot): Fields {
  const { view, top, selection, query, tokenPane, vocabulary, sides } = spot;
  if (view === "browse") {
    const span = selection && spanOf(selection);
    const count = span && unless(1, span.end - span.at);
    return {
      at: span?.at,
      count,
      top: unless(span?.at ?? 0, top),
      ...(query && queryFields(query)),
      by: query?.byDocument && "document",
    };
  }
  if (view === "tokens" && tokenPane === "vocabulary") {
    const { filter, kind, ids, occurs, sort, descending } = vocabulary;
    const used = occurs !== null && (occurs ? "yes" : "no");
    const order = { sort: unless("count", sort), order: !descending && "ascending" };
    return { pane: tokenPane, filter: unless("", filter), kind, "id-range": ids?.join("-"), used, ...order };
  }
  if (view === "tokens" && tokenPane === "compare") {
    return {
      pane: tokenPane,
      documents: spot.overlapList,
      ...(sides && { ...sideFields(sides.a, "a"), ...sideFields(sides.b, "b") }),
    };
  }
  if (view === "documents") return { ...documentFields(spot.documents), document: spot.document };
  if (view === "training") return trainingFields(spot.training);
  if (view === "checks") return { code: spot.findingCode };
  if (view === "memory") return { pane: unless("pages", spot.memoryPane) };
  return view === "values" ? { file: spot.file, name: spot.tensor, element: spot.element } : {};
}

/** Chat programs end a link at some of what `encodeURIComponent` leaves, and slashes are easier to read. */
function escaped(value: string | number): string {
  const hex = (sign: string): string => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(String(value).toWellFormed())
    .replace(/[!'()*]|\.$/g, hex)
    .replaceAll("%2F", "/");
}

export function encodePlace({ source, spot }: Place): string {
  const fields: Fields = { ...sourceFields(source), view: spot.view, ...spotFields(spot) };
  const given = Object.entries(fields).flatMap(([name, values]) =>
    [values ?? []].flat().flatMap((value) => (value === false ? [] : `${name}=${escaped(value)}`)),
  );
  return given.join("&");
}
