// The form that writes the open dataset again without some documents, and the documents that were ticked for it.
import { create } from "zustand";
import { dropDefaults, EVERY_DOCUMENT } from "../../main/contract/defaults.ts";
import type { DatasetSource } from "../../main/contract/host.ts";
import type { DocumentFilter, DropRules, Failure, UnfinishedExport } from "../../main/contract/index.ts";
import type { JobOptions } from "../../main/contract/jobs.ts";
import { inputsName } from "../../main/presentation/job-wording.ts";
import { OUTPUT_FORMATS } from "../../main/presentation/writing.ts";
import { ask, call } from "../client.ts";
import { type Dataset, useDataset } from "./dataset.ts";
import { engineQuery } from "./document-list.ts";
import { bringUp } from "./export.ts";
import { addJob, newJobId } from "./jobs.ts";
import { showView, useNavigation } from "./navigation.ts";
import { valueOrNotify } from "./notice.ts";
import { type DocumentQuery, isSame, sourceKey } from "./place.ts";
import { keep, kept } from "./tab-storage.ts";

const MAX_NAMED = 1000;

export type CleanChoices = JobOptions<"clean">;

interface CleaningState {
  form: { choices: CleanChoices; failure: Failure | null; ignoresFilter?: boolean } | null;
  /** By document: true to remove it and false to keep it, whatever its flags say. */
  ticks: ReadonlyMap<number, boolean>;
}

export const useCleaning = create<CleaningState>(() => ({ form: null, ticks: new Map() }));

/** Ticks last through a reload, for a dataset with the same shards. */
const identity = ({ source, info }: Dataset): string =>
  sourceKey(source) + info.shards.map(({ bytes }) => bytes).join();
let beforeReload: { dataset: string; ticks: Array<[number, boolean]> } | null = JSON.parse(kept("ticks") ?? "null");

// After a reopening, a number may be another document's.
useDataset.subscribe(({ dataset }, before) => {
  if (dataset?.lifetime === before.dataset?.lifetime) return;
  const ticks = new Map(dataset && beforeReload?.dataset === identity(dataset) ? beforeReload.ticks : []);
  beforeReload = null;
  useCleaning.setState({ form: null, ticks });
});

useCleaning.subscribe(({ ticks }) => {
  const { dataset } = useDataset.getState();
  keep("ticks", JSON.stringify(dataset && { dataset: identity(dataset), ticks: [...ticks] }));
});

/** Null leaves it to the flags. */
export function tick(document: number, isRemoved: boolean | null): void {
  const ticks = new Map(useCleaning.getState().ticks);
  if (isRemoved === null) ticks.delete(document);
  else ticks.set(document, isRemoved);
  useCleaning.setState({ ticks });
}

/** A path beside the dataset that ends in `ending`, or nothing if no folder there can be written. */
export async function proposePath({ info }: Dataset, ending: string): Promise<string> {
  const proposed = await ask("proposeOutput", { paths: info.paths });
  return proposed.ok ? proposed.value.replace(/-shards$/, ending) : "";
}

/** What removes exactly the documents that a filter lists, if rules can say that. No filter gives the usual rules. */
function rulesFor(filter: DocumentFilter): Partial<DropRules> | null {
  const { flags, pattern, numbers, minTokens, maxTokens } = filter;
  const isOnly = (part: Partial<DocumentFilter>): boolean =>
    isSame({ ...filter, seed: 0 }, { ...filter, ...EVERY_DOCUMENT, ...part });
  if (isOnly({})) return {};
  if (isOnly({ flags })) return { flags };
  if (isOnly({ numbers })) return { flags: [], documents: numbers };
  if (isOnly({ pattern })) return { flags: [], pattern };
  if (maxTokens !== null && (minTokens ?? 0) <= 1 && isOnly({ minTokens, maxTokens }))
    return { flags: [], minTokens: maxTokens + 1 };
  return minTokens && isOnly({ minTokens }) ? { flags: [], maxTokens: minTokens - 1 } : null;
}

/** Null for a list that is too long to name its documents one by one. */
async function listedNumbers(dataset: Dataset, query: DocumentQuery): Promise<number[] | null> {
  const page = { sort: "document", descending: false, offset: 0, limit: MAX_NAMED } as const;
  const list = await call("documents", { ...engineQuery(dataset, query), page }, dataset.lifetime);
  return list.ok && list.value.count <= MAX_NAMED ? list.value.documents.map(({ document }) => document) : null;
}

export async function beginCleaning(dataset: Dataset): Promise<void> {
  const [out, query] = [await proposePath(dataset, "-clean"), useNavigation.getState().documents];
  const rules = rulesFor(query.filter);
  const listed = rules ? (rules.documents ?? []) : await listedNumbers(dataset, query);
  if (dataset.lifetime.signal.aborted) return;
  const ticked = (isRemoved: boolean): number[] =>
    [...useCleaning.getState().ticks].flatMap(([document, it]) => (it === isRemoved ? document : []));
  const documents = [...new Set([...(listed ?? []), ...ticked(true)])];
  const drop = { ...dropDefaults, ...(rules ?? { flags: [] }), documents, except: ticked(false) };
  const format = OUTPUT_FORMATS.some((format) => format === dataset.info.format) ? null : "megatron";
  const choices: CleanChoices = { out, format, drop, flagging: query.flagging, overwrite: false, resume: false };
  useCleaning.setState({ form: { choices, failure: null, ignoresFilter: listed === null } });
}

export async function queueCleaning({ info, source, lifetime }: Dataset, choices: CleanChoices): Promise<void> {
  useCleaning.setState({ form: null });
  const outcome = await addJob({
    id: newJobId(),
    method: "clean",
    options: choices,
    datasets: [{ ...source, name: info.name }],
  });
  if (!outcome.ok && !lifetime.signal.aborted) useCleaning.setState({ form: { choices, failure: outcome.failure } });
}

export function stoppedChoices(out: string, recorded: NonNullable<UnfinishedExport["cleaning"]>): CleanChoices {
  return { ...recorded, out, overwrite: false, resume: true };
}

export async function resumeCleaning(source: DatasetSource, options: CleanChoices): Promise<void> {
  const dataset = { ...source, name: inputsName(source.paths) };
  valueOrNotify(await addJob({ id: newJobId(), method: "clean", options, datasets: [dataset] }));
}

export async function showCleanForm(
  source: DatasetSource,
  choices: CleanChoices,
  failure: Failure | null,
): Promise<void> {
  if (!(await bringUp(source))) return;
  showView("documents");
  useCleaning.setState({ form: { choices: { ...choices, overwrite: false, resume: false }, failure } });
}
