// The settings of the checks. They belong to one dataset, and outlast a change of view and a reload.
import { create } from "zustand";
import type { Trainer, TrainerOptions } from "../../main/contract/index.ts";
import type { CheckSettings } from "../../main/presentation/command.ts";
import { keep, kept } from "./tab-storage.ts";

export type TrainerSize = Exclude<keyof TrainerOptions, "name" | "dataCache">;

/** As typed, which may be neither valid nor yet in use. */
export interface CheckForm {
  trainer: Trainer | null;
  sizes: Record<TrainerSize, string>;
  quick: boolean;
  thresholds: Record<string, number>;
  benchmarks: string[];
  textField: string;
}

interface CheckSettingsState {
  paths: string[];
  form: CheckForm;
  /** Those of the last run that gave a verdict, so that settings which a trainer refuses do not spoil an opening. */
  accepted: CheckSettings;
}

const START: CheckSettingsState = {
  paths: [],
  form: {
    trainer: null,
    sizes: { microBatch: "", seqLen: "", worldSize: "" },
    quick: false,
    thresholds: {},
    benchmarks: [],
    textField: "",
  },
  accepted: {},
};

export const useCheckSettings = create<CheckSettingsState>(() => JSON.parse(kept("checks") ?? "null") ?? START);

useCheckSettings.subscribe((state) => keep("checks", JSON.stringify(state)));

/** What a dataset that has just been opened is checked with. Another dataset than the last starts from the defaults. */
export function settingsFor(paths: string[]): CheckSettings {
  if (useCheckSettings.getState().paths.join("\0") !== paths.join("\0")) useCheckSettings.setState({ ...START, paths });
  return useCheckSettings.getState().accepted;
}

export function acceptSettings(accepted: CheckSettings): void {
  useCheckSettings.setState({ accepted });
}

export function editCheckForm(change: Partial<CheckForm>): void {
  useCheckSettings.setState(({ form }) => ({ form: { ...form, ...change } }));
}
