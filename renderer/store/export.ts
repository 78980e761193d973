import { create } from "zustand";
import { convertDefaults } from "../../main/contract/defaults.ts";
import type { ServerJob } from "../../main/contract/host.ts";
import type { ConvertFormat, ConvertOptions, ConvertReport, Failure } from "../../main/contract/index.ts";
import { convertCommand } from "../../main/presentation/command.ts";
import { visible } from "../../main/presentation/wording.ts";
import { ask } from "../client.ts";
import { type Dataset, useDataset } from "./dataset.ts";
import { notify, valueOrNotify } from "./notice.ts";
import { operate, useOperation } from "./operation.ts";

export type ExportChoices = Omit<ConvertOptions, "dataset">;

interface Export {
  /** Set while the form is up, with why the last try failed. */
  form: { choices: ExportChoices; failure: Failure | null } | null;
  report: ConvertReport | null;
}

export const useExport = create<Export>(() => ({ form: null, report: null }));

useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime !== before?.lifetime) useExport.setState({ form: null });
});

export function folderEnding(format: ConvertFormat): string {
  return format === "stream" ? "-archive" : format === "original" ? "-restored" : `-${format}`;
}

/** Streams are offered the way back, and everything else the way there. */
export async function beginExport(): Promise<void> {
  const { dataset } = useDataset.getState();
  if (!dataset || dataset.lost || useOperation.getState().operation) return;
  const isStream = dataset.info.format === "stream";
  const proposed = await ask("proposeOutput", { paths: dataset.info.paths });
  const format = isStream ? "original" : "stream";
  const out = proposed.ok ? proposed.value.replace(/-shards$/, folderEnding(format)) : "";
  const choices = { ...convertDefaults, out, format, compress: !isStream } as const;
  useExport.setState({ form: { choices, failure: null } });
}

export async function runExport({ info, source, lifetime }: Dataset, choices: ExportChoices): Promise<void> {
  useExport.setState({ form: null, report: null });
  const about = { title: `Exporting ${visible(info.name)}`, command: convertCommand(source, choices) };
  const outcome = await operate(about, "convert", { dataset: info.id, ...choices });
  if (outcome.ok) useExport.setState({ report: outcome.value });
  else if (outcome.failure.code === "cancelled") return;
  else if (lifetime.signal.aborted) notify(outcome.failure);
  else useExport.setState({ form: { choices: { ...choices, overwrite: false }, failure: outcome.failure } });
}

export async function followExport({ key, params, dataset }: ServerJob & { method: "convert" }): Promise<void> {
  const about = { title: `Exporting ${visible(dataset.name)}`, command: convertCommand(dataset, params) };
  useExport.setState({ report: valueOrNotify(await operate(about, "convert", params, { job: key })) });
}
