import { useEffect, useState } from "react";
import type { Outcome, Progress, TensorStats } from "../../../main/contract/index.ts";
import { digitsForRange, digitsToTellApart, rangeNames, valueName } from "../../../main/presentation/reading.ts";
import { counted, exact, pace, percent } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Figures } from "../../components/Figures.tsx";
import { Nothing } from "../tokens/charts/Card.tsx";
import { Plot } from "../tokens/charts/Plot.tsx";
import { barAxis, logScale, tickText } from "../tokens/charts/scales.ts";
import type { OpenTensor } from "./useTensor.ts";

const MAX_LABELS = 8;
/** What fits under the chart in the smallest window. */
const LABEL_CHARACTERS = 64;

/** Measuring reads the whole tensor, so it is done once for each opening of a dataset. */
const MEASURED = new WeakMap<AbortController, Map<number, Outcome<TensorStats>>>();

function useMeasurement({ info: { id }, lifetime, shard }: OpenTensor) {
  const [outcome, setOutcome] = useState(MEASURED.get(lifetime)?.get(shard));
  const [share, setShare] = useState(0);
  useEffect(() => {
    if (MEASURED.get(lifetime)?.has(shard)) return;
    const leaving = new AbortController();
    const signal = AbortSignal.any([leaving.signal, lifetime.signal]);
    const options = { signal, onProgress: (progress: Progress) => setShare(pace(progress).share) };
    void call("measure", { dataset: id, shard }, options).then((outcome) => {
      if (signal.aborted) return;
      MEASURED.set(lifetime, (MEASURED.get(lifetime) ?? new Map()).set(shard, outcome));
      setOutcome(outcome);
    });
    return () => leaving.abort();
  }, [id, lifetime, shard]);
  return { outcome, share };
}

function Histogram({ histogram }: TensorStats) {
  if (histogram.length === 0) return <Nothing because="No value is finite." />;
  const edges = histogram.flatMap(({ from, to }) => [from, to]);
  const digits = digitsToTellApart(edges, 6);
  const longest = Math.max(...edges.map((edge) => valueName(edge, digitsToTellApart(edges, 3)).length));
  const step = Math.ceil(histogram.length / Math.min(MAX_LABELS, Math.floor(LABEL_CHARACTERS / longest)));
  const labelled = [...histogram.entries()].filter(([bin]) => bin % step === 0);
  const labelDigits = digitsToTellApart(
    labelled.map(([, { from }]) => from),
    3,
  );
  const labels = labelled.map(([bin, { from }]): [number, string] => [bin, valueName(from, labelDigits)]);
  const max = Math.max(...histogram.map(({ count }) => count));
  return (
    <Plot
      label="Histogram of the finite values"
      mark="bars"
      points={histogram}
      x={{ title: "value", ...barAxis(new Map(labels)) }}
      y={{ title: "count", ...logScale(max, 0.5), of: ({ count }) => count, format: tickText }}
      describe={({ from, to, count }) => (
        <p>
          {counted(count, "value")} from {valueName(from, digits)} to {valueName(to, digits)}
        </p>
      )}
    />
  );
}

export function Summary(tensor: OpenTensor) {
  const { outcome, share } = useMeasurement(tensor);
  if (outcome && !outcome.ok) return <FailureBanner failure={outcome.failure} />;
  const stats = outcome?.value;
  const waiting = { value: "–", detail: `measuring… ${Math.floor(share * 100)}%` };
  const [min, max] = (stats && rangeNames(stats)) ?? [];
  const digits = digitsForRange(stats?.min ?? 0, stats?.max ?? 0);
  const finite = (value: string | undefined) =>
    stats ? { value: value ?? "–", detail: stats.exactRange ? "of all values" : "of the finite values" } : waiting;
  const among = (count: number | undefined) =>
    count === undefined
      ? waiting
      : { value: exact(count), detail: `${percent(count / (stats?.elements || 1))} of all` };
  return (
    <>
      <Figures
        figures={[
          { label: "Minimum", ...finite(min) },
          { label: "Maximum", ...finite(max) },
          { label: "Mean", ...finite(typeof stats?.mean === "number" ? valueName(stats.mean, digits) : undefined) },
          { label: "NaN", ...among(stats?.nanCount) },
          { label: "Infinite", ...among(stats?.infinityCount) },
        ]}
      />
      <div className="value-histogram">{stats && <Histogram {...stats} />}</div>
    </>
  );
}
