import { RotateCw } from "lucide-react";
import { type FormEvent, useState } from "react";
import { TRAINERS } from "../../../main/contract/defaults.ts";
import type { Trainer } from "../../../main/contract/index.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { parseCount } from "../../components/count.ts";
import { type Dataset, scanDataset } from "../../store/dataset.ts";
import { ThresholdMenu } from "./ThresholdMenu.tsx";

const SIZES = [
  ["microBatch", "Micro-batch"],
  ["seqLen", "Sequence length"],
  ["worldSize", "World size"],
] as const;
const MAX_SIZE = 2 ** 32 - 1;

function isSize(text: string): boolean {
  const size = parseCount(text) ?? 0;
  return text.trim() === "" || (size >= 1 && size <= MAX_SIZE);
}

/** Nothing runs until it is asked for, since a run may take minutes. */
export function SettingsBar({ dataset }: { dataset: Dataset }) {
  const { settings, validation } = dataset;
  const [name, setName] = useState<Trainer | null>(settings.trainer?.name ?? null);
  const [sizes, setSizes] = useState(() => SIZES.map(([key]) => String(settings.trainer?.[key] ?? "")));
  const [quick, setQuick] = useState(settings.quick ?? false);
  const [thresholds, setThresholds] = useState(settings.thresholds ?? {});
  const used = validation?.trainer?.name === name ? validation?.trainer : null;

  function run(event: FormEvent): void {
    event.preventDefault();
    const [microBatch = null, seqLen = null, worldSize = null] = sizes.map(parseCount);
    void scanDataset(dataset, { quick, thresholds, ...(name && { trainer: { name, microBatch, seqLen, worldSize } }) });
  }

  return (
    <form className="check-settings" aria-label="Settings of the checks" onSubmit={run}>
      <label>
        <span className="muted">Trainer</span>
        <select
          value={name ?? ""}
          onChange={({ target }) => setName(TRAINERS.find((it) => it === target.value) ?? null)}
        >
          <option value="">None</option>
          {TRAINERS.map((trainer) => (
            <option key={trainer}>{trainer}</option>
          ))}
        </select>
      </label>
      {SIZES.map(([key, label], index) => (
        <label key={key} className="size">
          <span className="muted">{label}</span>
          <input
            inputMode="numeric"
            disabled={name === null}
            value={sizes[index]}
            placeholder={used && !settings.trainer?.[key] ? exact(used[key]) : "default"}
            aria-invalid={!isSize(sizes[index] ?? "")}
            onChange={({ target }) => {
              target.setCustomValidity(isSize(target.value) ? "" : "Enter a whole number from 1 up, or nothing.");
              setSizes(sizes.with(index, target.value));
            }}
          />
        </label>
      ))}
      <ThresholdMenu listed={validation?.thresholds} changed={thresholds} onChange={setThresholds} />
      <label className="quick" title="Read only the headers, and samples that include each shard's tail">
        <input type="checkbox" checked={quick} onChange={({ target }) => setQuick(target.checked)} />
        Quick
      </label>
      <button type="submit" className="primary push" disabled={dataset.lost !== null}>
        <RotateCw />
        Run again
      </button>
    </form>
  );
}
