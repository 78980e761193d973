// The open dataset's loader, watched from the moment it opens, so that the Memory view has a history to show.
import { create } from "zustand";
import type { DatasetSource } from "../../main/contract/host.ts";
import type { LoaderSettings, MemoryOptions, MemoryStatus, Replay } from "../../main/contract/index.ts";
import { loaderFlags, pagesCommand } from "../../main/presentation/command.ts";
import { READ_PATTERNS, STRATEGIES } from "../../main/presentation/reading.ts";
import { visible } from "../../main/presentation/wording.ts";
import { call } from "../client.ts";
import { type ActivityRates, ratesBetween } from "./activity.ts";
import { type Dataset, measurePages, useDataset } from "./dataset.ts";
import { useLoaderSettings } from "./loader-settings.ts";
import { valueOrNotify } from "./notice.ts";
import { runOperation } from "./operation.ts";

const SAMPLE_MS = 1000;
export const MOMENTS_KEPT = 120;

export interface Experiment {
  replay: Replay;
  /** The loader's when it began. They may have been changed since. */
  settings: LoaderSettings;
  /** Unless it is "finished", the replay lacks some runs. */
  state: "running" | "finished" | "cancelled" | "failed";
}

interface Memory {
  status: MemoryStatus | null;
  /** The oldest first. */
  moments: ActivityRates[];
  experiment: Experiment | null;
}

export const useMemory = create<Memory>(() => ({ status: null, moments: [], experiment: null }));

async function watch({ info, lifetime: { signal } }: Dataset): Promise<void> {
  let last: { status: MemoryStatus; at: number } | undefined;
  while (!signal.aborted) {
    const outcome = await call("memory", { dataset: info.id });
    if (signal.aborted || !outcome.ok) return;
    const now = { status: outcome.value, at: performance.now() / 1000 };
    const added = last ? [ratesBetween(last, now)] : [];
    useMemory.setState(({ moments }) => ({ status: now.status, moments: [...moments, ...added].slice(-MOMENTS_KEPT) }));
    last = now;
    await new Promise((resolve) => setTimeout(resolve, SAMPLE_MS));
  }
}

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime === before?.lifetime) return;
  useMemory.setState({ status: null, moments: [], experiment: null });
  if (dataset) void watch(dataset);
});

/** Resolves with whether the engine took the change. */
export async function adjust({ info, lifetime }: Dataset, change: Omit<MemoryOptions, "dataset">): Promise<boolean> {
  const status = valueOrNotify(await call("memory", { dataset: info.id, ...change }));
  if (status && !lifetime.signal.aborted) useMemory.setState({ status });
  return status !== null;
}

export async function changeSettings(dataset: Dataset, change: Partial<LoaderSettings>): Promise<void> {
  const { status } = useMemory.getState();
  if (!status) return;
  const [before, chosen] = [useLoaderSettings.getState(), { ...useLoaderSettings.getState().chosen, ...change }];
  useLoaderSettings.setState({ chosen });
  if (!(await adjust(dataset, { settings: { ...status.settings, ...chosen } }))) useLoaderSettings.setState(before);
}

/** Our own scan would bring back whatever is evicted. */
function stopScan(): void {
  useDataset.getState().dataset?.scan?.controller.abort();
}

export async function move(dataset: Dataset, way: "warm" | "evict"): Promise<void> {
  const { info, source, lifetime } = dataset;
  if (way === "evict") stopScan();
  const title = `${way === "warm" ? "Warming" : "Evicting"} ${visible(info.name)}`;
  const about = { title, command: pagesCommand(source, `--${way}`) };
  valueOrNotify(await runOperation(about, way, { dataset: info.id }, { lifetime: lifetime.signal }));
  await measurePages(dataset);
}

export function experimentCommand(source: DatasetSource): string {
  // Every strategy is tried, so the chosen one is left out.
  const { prefetch: _, ...chosen } = useLoaderSettings.getState().chosen;
  return READ_PATTERNS.map((pattern) => pagesCommand(source, "--replay", pattern, ...loaderFlags(chosen))).join(" && ");
}

export async function runExperiment({ info, source, lifetime: { signal } }: Dataset): Promise<void> {
  const settings = useMemory.getState().status?.settings;
  if (!settings) return;
  stopScan();
  let latest: Replay | null = null;
  const show = (replay: Replay | null, state: Experiment["state"] = "running"): void => {
    latest = replay;
    if (!signal.aborted) useMemory.setState({ experiment: replay && { replay, settings, state } });
  };
  show(null);
  const outcome = await runOperation(
    { title: `Replaying reads of ${visible(info.name)}`, command: experimentCommand(source) },
    "replay",
    { dataset: info.id, patterns: READ_PATTERNS, strategies: STRATEGIES, batchTokens: null, batches: null },
    { lifetime: signal, onPartial: show },
  );
  if (outcome.ok) return show(outcome.value, "finished");
  valueOrNotify(outcome);
  const none = { batchTokens: 0, batches: 0, runs: [] };
  show(latest ?? none, outcome.failure.code === "cancelled" ? "cancelled" : "failed");
}
