import { RotateCw, TriangleAlert } from "lucide-react";
import { memo, useEffect, useState } from "react";
import type { LogOptions, LogSummary, Spike } from "../../../main/contract/index.ts";
import { lossText, spikesTitle, stepRange } from "../../../main/presentation/training.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { Segmented } from "../../components/Segmented.tsx";
import { useAnswer } from "../../components/useAnswer.ts";
import type { Dataset } from "../../store/dataset.ts";
import { askAgain, showStep } from "../../store/training.ts";
import { Plot } from "../tokens/charts/Plot.tsx";
import { linearScale, tickText } from "../tokens/charts/scales.ts";
import { focusStep } from "./StepBar.tsx";

const SPANS = { whole: "Whole run", near: "Near the step" };
const SETTLE_MS = 150;
const MAX_MARKED = 50;
/** A close view has three blocks of this many logged steps, so that it stays still while the step moves. */
const NEAR_BLOCK = 100;

function open(step: number): void {
  showStep(step);
  focusStep();
}

function Curve({
  summary: { curve, spikes, nonFinite },
  range,
  step,
  isWhole,
}: {
  summary: LogSummary;
  range: [number, number];
  step: number | null;
  isWhole: boolean;
}) {
  const isInside = (at: number): boolean => at >= range[0] && at <= range[1];
  const marked = spikes.filter((spike) => isInside(spike.step)).slice(0, MAX_MARKED);
  const losses = curve.flatMap(({ loss, trend }) => [loss, trend]);
  // The first steps' high loss would flatten the rest.
  const later = curve.slice(isWhole && range[0] < 2 ? Math.floor(curve.length / 25) : 0);
  const top = Math.max(...later.map(({ loss }) => loss), ...marked.map(({ loss }) => loss));
  const { ticks } = linearScale(...range);
  if (curve.length === 0) return <p className="chart-nothing muted">No finite loss is logged here.</p>;
  return (
    <Plot
      label="Loss by step"
      points={curve}
      mark="line"
      x={{
        domain: range,
        ticks: ticks.filter(isInside),
        title: "Step",
        of: (point) => point.step,
        format: isWhole && range[0] < range[1] / 2 ? tickText : exact,
      }}
      y={{ ...linearScale(Math.min(...losses), top, 0.001), title: "Loss", of: (point) => point.loss, format: String }}
      guide={(point) => point.trend}
      dots={marked.map(({ step, loss }) => ({ x: step, y: loss }))}
      rules={[
        ...nonFinite
          .filter(([first]) => isInside(first))
          .slice(0, 1)
          .map(([x]) => ({ x, title: "NaN" })),
        ...(step !== null && isInside(step) ? [{ x: step, title: `Step ${exact(step)}` }] : []),
      ]}
      describe={({ step, loss, trend }) => (
        <>
          <p className="strong">Step {exact(step)}</p>
          Loss {lossText(loss)}, trend {lossText(trend)}
        </>
      )}
      action="Click to open this step"
      onPick={({ step }) => open(step)}
    />
  );
}

interface Props {
  dataset: Dataset;
  log: LogOptions;
  summary: LogSummary;
  step: number | null;
}

function NearCurve({ dataset, log, summary, step }: Props & { step: number }) {
  const block = NEAR_BLOCK * Math.ceil((summary.lastStep - summary.firstStep + 1) / summary.points);
  const first = Math.max(0, Math.floor(step / block) - 1) * block;
  const range: [number, number] = [first, first + 3 * block];
  const near = useAnswer("training_log", { dataset: dataset.info.id, log, range }, dataset.lifetime.signal);
  return near?.ok ? <Curve summary={near.value} range={range} step={step} isWhole={false} /> : <div className="plot" />;
}

function Jump({ steps, note, current }: { steps: [number, number]; note: string; current: number | null }) {
  return (
    <li>
      <button type="button" className="quiet" aria-pressed={steps[0] === current} onClick={() => open(steps[0])}>
        <TriangleAlert />
        <span className="clipped">Step {stepRange(steps)}</span>
        <span className="push muted">{note}</span>
      </button>
    </li>
  );
}

const rise = ({ loss, trend }: Spike): string => `+${Number((loss - trend).toPrecision(2))}`;

const Settled = memo(function Settled(props: Props) {
  const { summary, step } = props;
  const { spikes, replacedSpikes, nonFinite, firstStep, lastStep } = summary;
  const [span, setSpan] = useState<keyof typeof SPANS>("whole");
  return (
    <section className="loss" aria-label="Loss">
      {span === "near" && step !== null ? (
        <NearCurve {...props} step={step} />
      ) : (
        <Curve summary={summary} range={[firstStep, Math.max(lastStep, firstStep + 1)]} step={step} isWhole />
      )}
      <div className="spikes">
        <div className="actions">
          <h2>{spikesTitle(summary)}</h2>
          <span className="push" />
          <IconButton icon={RotateCw} label="Read the log again" onClick={askAgain} />
        </div>
        <ul aria-label="Spikes">
          {nonFinite.slice(0, MAX_MARKED).map((steps) => (
            <Jump key={steps[0]} steps={steps} note="NaN" current={step} />
          ))}
          {spikes.map((spike) => (
            <Jump key={spike.step} steps={[spike.onset, spike.step]} note={rise(spike)} current={step} />
          ))}
          {replacedSpikes.map((spike) => (
            <Jump key={spike.step} steps={[spike.step, spike.step]} note="replaced" current={step} />
          ))}
        </ul>
        {step !== null && (
          <Segmented<keyof typeof SPANS> label="Steps shown" options={SPANS} value={span} onChange={setSpan} />
        )}
      </div>
    </section>
  );
});

/** Drawing the chart takes longer than a step's rows do, so it follows once the keys rest. */
export function Loss({ step, ...props }: Props) {
  const [settled, setSettled] = useState(step);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(step), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [step]);
  return <Settled {...props} step={settled} />;
}
