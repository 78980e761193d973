import { create } from "zustand";
import type { DatasetSource } from "../../main/contract/host.ts";
import type {
  DatasetInfo,
  Failure,
  Finding,
  ReadAs,
  Residency,
  TokenizeReport,
  Validation,
} from "../../main/contract/index.ts";
import type { CheckSettings } from "../../main/presentation/command.ts";
import { holdsFloats } from "../../main/presentation/reading.ts";
import { call } from "../client.ts";
import { acceptSettings, settingsFor } from "./check-settings.ts";
import { useLoaderSettings } from "./loader-settings.ts";
import { currentSpot, enterSpot, useNavigation } from "./navigation.ts";
import { valueOrNotify } from "./notice.ts";
import { firstSpot, fitSpot, type Spot } from "./place.ts";
import type { Task } from "./task.ts";

/** Limits on the parts of one file's heat map and of all together, so that the reply stays small for any number of files. */
const MAX_HEAT_PARTS = 256;
const MAX_TOTAL_HEAT_PARTS = 1 << 16;

export interface Dataset {
  info: DatasetInfo;
  /** Ends every call on this dataset. Unlike its id, which a restarted engine may give out again, it is unique. */
  lifetime: AbortController;
  /** With the tokenizer and separator that the user chose, not those that the engine detected. */
  source: DatasetSource;
  /** Of the job that tokenized it, until it is dismissed. */
  report: TokenizeReport | null;
  scan: Task | null;
  /** Why the last scan did not finish. */
  scanFailure: Failure | null;
  /** The settings of the running scan, or else those of `validation`. */
  settings: CheckSettings;
  /** What is known until there is a validation: from the headers, and then from the scan as it goes. */
  found: Finding[];
  validation: Validation | null;
  /** Measured before our own scan read anything. */
  pagesAtOpen: Residency | null;
  pages: Residency | null;
  pagesFailure: Failure | null;
  /** Why it cannot be read any more until it is reopened. */
  lost: Failure | null;
  /** Whether its files have changed on disk since it was opened, so that no verdict holds any more. */
  outdated: boolean;
}

/** What is shown again if a scan does not finish. */
type EarlierRun = Pick<Dataset, "validation" | "settings">;

export const useDataset = create<{ dataset: Dataset | null; opening: AbortController | null }>(() => ({
  dataset: null,
  opening: null,
}));

/** Late answers about a dataset that has since been closed are dropped here. */
function update(about: Dataset, change: Partial<Dataset>): void {
  const { dataset } = useDataset.getState();
  if (dataset?.lifetime === about.lifetime) useDataset.setState({ dataset: { ...dataset, ...change } });
}

function release(dataset: Dataset | null): void {
  if (!dataset || dataset.lifetime.signal.aborted) return;
  dataset.lifetime.abort();
  void call("close", { dataset: dataset.info.id });
}

/** Marks the dataset as lost if the failure means that its files changed or it was closed. */
export function markLostOnFailure(dataset: Dataset, failure: Failure): void {
  if (dataset.lifetime.signal.aborted) return;
  if (failure.code !== "file-changed" && failure.code !== "not-open") return;
  update(dataset, { lost: failure, ...(failure.code === "file-changed" && { outdated: true }) });
  release(dataset);
}

export function markOutdated(dataset: Dataset): void {
  update(dataset, { outdated: true });
}

/** The dataset went down with the engine. Returns whether there was one. */
export function loseDataset(failure: Failure): boolean {
  const { dataset } = useDataset.getState();
  if (!dataset) return false;
  dataset.lifetime.abort();
  update(dataset, { lost: failure });
  return true;
}

export async function measurePages(dataset: Dataset): Promise<Residency | null> {
  const { signal } = dataset.lifetime;
  if (signal.aborted) return null;
  const heat = Math.min(MAX_HEAT_PARTS, Math.ceil(MAX_TOTAL_HEAT_PARTS / dataset.info.shards.length));
  const outcome = await call("pages", { dataset: dataset.info.id, heat }, { signal });
  if (signal.aborted) return null;
  if (!outcome.ok) markLostOnFailure(dataset, outcome.failure);
  update(dataset, outcome.ok ? { pages: outcome.value, pagesFailure: null } : { pagesFailure: outcome.failure });
  return outcome.ok ? outcome.value : null;
}

/** Takes the place of a scan under way. If it does not finish, the earlier verdict stands. */
export async function scanDataset(
  dataset: Dataset,
  settings = dataset.settings,
  earlier: EarlierRun = dataset,
): Promise<void> {
  if (dataset.lifetime.signal.aborted) return;
  const controller = new AbortController();
  const isLatest = (): boolean => useDataset.getState().dataset?.scan?.controller === controller;
  useDataset.getState().dataset?.scan?.controller.abort();
  let found = dataset.info.findings;
  update(dataset, { scan: { progress: null, controller }, scanFailure: null, settings, found, validation: null });
  const outcome = await call(
    "validate",
    { dataset: dataset.info.id, ...settings },
    {
      signal: AbortSignal.any([controller.signal, dataset.lifetime.signal]),
      onProgress: (progress) => {
        found = (progress.partial as Finding[] | null) ?? found;
        if (isLatest()) update(dataset, { scan: { progress, controller }, found });
      },
    },
  );
  if (!isLatest()) return;
  if (!outcome.ok) markLostOnFailure(dataset, outcome.failure);
  else acceptSettings(settings);
  const restored = earlier.validation && { validation: earlier.validation, settings: earlier.settings };
  update(dataset, {
    scan: null,
    ...(outcome.ok ? { validation: outcome.value } : { ...restored, scanFailure: outcome.failure }),
  });
  await measurePages(dataset);
}

/** A damaged manifest gives no report. The checks name the damage. */
async function readReport(dataset: Dataset): Promise<void> {
  const outcome = await call("job_report", { dataset: dataset.info.id }, { signal: dataset.lifetime.signal });
  update(dataset, { report: outcome.ok ? outcome.value : null });
}

/** The current spot, for the same files after they have been opened again. */
function carriedOver(before: DatasetInfo, info: DatasetInfo): Spot {
  return {
    ...fitSpot(currentSpot(), info),
    ...(holdsFloats(info) && !holdsFloats(before) && { view: "values" }),
  };
}

interface OpenRequest {
  paths: string[];
  tokenizer: string | null;
  separator?: string | null;
  readAs?: ReadAs;
  /** From the job that has just written it. The manifest has no time, and not the files that were left out. */
  report?: TokenizeReport | null;
  /** Stay in the same view, at the same token. */
  inPlace?: boolean;
  /** Otherwise: where to start, and whether Back returns to what is open now. */
  spot?: Spot;
  isStep?: boolean;
  /** In place of the settings that were last used on these paths. */
  settings?: CheckSettings;
  /** Only for files that are unchanged since that run. */
  earlier?: EarlierRun;
}

/** Resolves with whether it opened, and scans from there on. If it did not, what was open stays open. */
export async function openDataset({
  paths,
  tokenizer,
  separator = null,
  readAs,
  report = null,
  inPlace = false,
  spot = firstSpot(),
  isStep = true,
  settings,
  earlier,
}: OpenRequest): Promise<boolean> {
  useDataset.getState().opening?.abort();
  const lifetime = new AbortController();
  useDataset.setState({ opening: lifetime });
  const outcome = await call(
    "open",
    { paths, tokenizer, separator, readAs, threads: null, cache: true, loader: useLoaderSettings.getState().chosen },
    { signal: lifetime.signal },
  );
  if (lifetime.signal.aborted) {
    if (outcome.ok) void call("close", { dataset: outcome.value.id });
    return false;
  }
  const info = valueOrNotify(outcome);
  if (!info) {
    useDataset.setState({ opening: null });
    return false;
  }
  const before = useDataset.getState().dataset;
  const lastUsed = settingsFor(info.paths);
  const dataset: Dataset = {
    info,
    lifetime,
    source: { paths: info.paths, tokenizer, separator, ...(readAs && { readAs }) },
    // It stays on screen while it is read again.
    report: inPlace ? (before?.report ?? null) : report,
    scan: null,
    scanFailure: null,
    settings: settings ?? lastUsed,
    found: info.findings,
    validation: null,
    pagesAtOpen: null,
    pages: null,
    pagesFailure: null,
    lost: null,
    outdated: false,
  };
  release(before);
  if (inPlace && before) useNavigation.setState(carriedOver(before.info, info));
  else enterSpot(fitSpot(spot, info), { isStep });
  useDataset.setState({ dataset, opening: null });
  if (!report) void readReport(dataset);
  // Residency comes first, because the scan pulls every page into the cache.
  void measurePages(dataset).then((pagesAtOpen) => {
    update(dataset, { pagesAtOpen });
    return scanDataset(dataset, dataset.settings, earlier);
  });
  return true;
}

export async function reopenDataset(change: Partial<DatasetSource> = {}): Promise<boolean> {
  const { dataset } = useDataset.getState();
  if (!dataset) return false;
  // A quick scan that is still running stays a quick one.
  return openDataset({
    ...dataset.source,
    ...change,
    inPlace: true,
    ...(dataset.scan && { settings: dataset.settings }),
  });
}

export function cancelOpening(): void {
  useDataset.getState().opening?.abort();
  useDataset.setState({ opening: null });
}

export function closeDataset(): void {
  cancelOpening();
  release(useDataset.getState().dataset);
  useDataset.setState({ dataset: null });
}

export function dismissReport(dataset: Dataset): void {
  update(dataset, { report: null });
}
