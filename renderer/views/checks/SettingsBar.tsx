import { RotateCw } from "lucide-react";
import type { FormEvent } from "react";
import { flagDefaults, TRAINERS } from "../../../main/contract/defaults.ts";
import { parseCount } from "../../../main/presentation/count.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { PathChoice } from "../../components/PathChoice.tsx";
import { editCheckForm, useCheckSettings } from "../../store/check-settings.ts";
import type { Dataset } from "../../store/dataset.ts";
import { checkAgain } from "../../store/disk-changes.ts";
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
  const {
    trainer: name,
    sizes,
    quick,
    thresholds,
    benchmarks: paths,
    textField,
  } = useCheckSettings((state) => state.form);
  const used = validation?.trainer?.name === name ? validation?.trainer : null;

  function run(event: FormEvent): void {
    event.preventDefault();
    const [microBatch = null, seqLen = null, worldSize = null] = SIZES.map(([key]) => parseCount(sizes[key]));
    void checkAgain(dataset, {
      quick,
      thresholds,
      ...(name && { trainer: { name, microBatch, seqLen, worldSize } }),
      ...(paths.length > 0 && { benchmarks: { paths, textField: textField || flagDefaults.textField } }),
    });
  }

  return (
    <form className="check-settings" aria-label="Settings of the checks" onSubmit={run}>
      <label>
        <span className="muted">Trainer</span>
        <select
          value={name ?? ""}
          onChange={({ target }) => editCheckForm({ trainer: TRAINERS.find((it) => it === target.value) ?? null })}
        >
          <option value="">None</option>
          {TRAINERS.map((trainer) => (
            <option key={trainer}>{trainer}</option>
          ))}
        </select>
      </label>
      {SIZES.map(([key, label]) => (
        <label key={key} className="size">
          <span className="muted">{label}</span>
          <input
            disabled={name === null}
            value={sizes[key]}
            placeholder={used && !settings.trainer?.[key] ? exact(used[key]) : "default"}
            aria-invalid={!isSize(sizes[key])}
            ref={(input) =>
              input?.setCustomValidity(isSize(sizes[key]) ? "" : "Enter a whole number from 1 up, or nothing.")
            }
            onChange={({ target }) => editCheckForm({ sizes: { ...sizes, [key]: target.value } })}
          />
        </label>
      ))}
      <div className="benchmark">
        <span className="muted">Benchmark</span>
        <PathChoice
          label="benchmark"
          what="files"
          paths={paths}
          onChange={(benchmarks) => editCheckForm({ benchmarks })}
        />
      </div>
      {paths.length > 0 && (
        <label className="size">
          <span className="muted">Text field</span>
          <input
            value={textField}
            placeholder={flagDefaults.textField}
            onChange={({ target }) => editCheckForm({ textField: target.value })}
          />
        </label>
      )}
      <ThresholdMenu
        listed={validation?.thresholds}
        changed={thresholds}
        onChange={(thresholds) => editCheckForm({ thresholds })}
      />
      <label className="quick" title="Read only the headers, and samples that include each shard's tail">
        <input type="checkbox" checked={quick} onChange={({ target }) => editCheckForm({ quick: target.checked })} />
        Quick
      </label>
      <button type="submit" className="primary push">
        <RotateCw />
        Run again
      </button>
    </form>
  );
}
