import { useEffect, useState } from "react";
import type { Outcome, Progress, TensorStats } from "../../../main/contract/index.ts";
import { valueName } from "../../../main/presentation/reading.ts";
import { counted, exact, pace, percent } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Figures } from "../../components/Figures.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { Nothing } from "../tokens/charts/Card.tsx";
import { Plot } from "../tokens/charts/Plot.tsx";
import { barAxis, logScale, tickText } from "../tokens/charts/scales.ts";

const LABELLED_BINS = 8;

/** Measuring reads the whole tensor, so it is done once for each opening of a dataset. */
const MEASURED = new WeakMap<AbortController, Map<number, Outcome<TensorStats>>>();

function useMeasurement({ info: { id }, lifetime }: Dataset, shard: number) {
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
  const step = Math.ceil(histogram.length / LABELLED_BINS);
  const labels = histogram.flatMap(({ from }, bin): [number, string][] =>
    bin % step ? [] : [[bin, valueName(from, 3)]],
  );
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
          {counted(count, "value")} from {valueName(from)} to {valueName(to)}
        </p>
      )}
    />
  );
}

export function Summary({ dataset, shard }: { dataset: Dataset; shard: number }) {
  const { outcome, share } = useMeasurement(dataset, shard);
  if (outcome && !outcome.ok) return <FailureBanner failure={outcome.failure} />;
  const stats = outcome?.value;
  const waiting = { value: "–", detail: `measuring… ${Math.floor(share * 100)}%` };
  const finite = (value: number | null | undefined) =>
    value === undefined ? waiting : { value: value === null ? "–" : valueName(value), detail: "of the finite values" };
  const among = (count: number | undefined) =>
    count === undefined
      ? waiting
      : { value: exact(count), detail: `${percent(count / (stats?.elements || 1))} of all` };
  return (
    <>
      <Figures
        figures={[
          { label: "Minimum", ...finite(stats?.min) },
          { label: "Maximum", ...finite(stats?.max) },
          { label: "Mean", ...finite(stats?.mean) },
          { label: "NaN", ...among(stats?.nanCount) },
          { label: "Infinite", ...among(stats?.infinityCount) },
        ]}
      />
      <div className="value-histogram">{stats && <Histogram {...stats} />}</div>
    </>
  );
}
