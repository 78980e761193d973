import "./training.css";
import { Activity, CirclePause, LoaderCircle } from "lucide-react";
import { useEffect, useState } from "react";
import type { Failure } from "../../../main/contract/index.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { askAgain, useTraining } from "../../store/training.ts";
import { Loss } from "./Loss.tsx";
import { RunBar } from "./RunBar.tsx";
import { Step } from "./Step.tsx";
import { StepBar } from "./StepBar.tsx";

function Stopped({ failure }: { failure: Failure }) {
  if (failure.code !== "cancelled") return <FailureBanner failure={failure} />;
  return (
    <Placeholder icon={CirclePause} title="Cancelled">
      <button type="button" onClick={askAgain}>
        Start again
      </button>
    </Placeholder>
  );
}

function Waiting({ title, pending }: { title: string; pending: AbortController }) {
  return (
    <Placeholder waiting icon={LoaderCircle} title={title}>
      <button type="button" onClick={() => pending.abort()}>
        Cancel
      </button>
    </Placeholder>
  );
}

/** The step before stays for a moment, so that the rows do not flicker from key to key. */
const STALE_MS = 300;

function useIsLate(step: number | null, shown: number | undefined): boolean {
  const [late, setLate] = useState<number | null>(null);
  useEffect(() => {
    setLate(null);
    if (step === shown) return;
    const timer = setTimeout(() => setLate(step), STALE_MS);
    return () => clearTimeout(timer);
  }, [step, shown]);
  return late === step && step !== shown;
}

export function Training({ dataset }: { dataset: Dataset }) {
  const { run, step } = useNavigation((state) => state.training);
  const [log, batch] = [useTraining((state) => state.log), useTraining((state) => state.batch)];
  const hasRun = run.log ? log.value !== null : run.trainer !== null;
  const isLate = useIsLate(step, batch.value?.step);

  function body() {
    const failure = log.failure ?? batch.failure;
    if (dataset.lost) return null;
    if (failure) return <Stopped failure={failure} />;
    if (log.pending) return <Waiting title="Reading the log" pending={log.pending} />;
    if (batch.value && !isLate) return <Step dataset={dataset} batch={batch.value} />;
    if (batch.pending) return <Waiting title="Working out the run's order" pending={batch.pending} />;
    if (hasRun) {
      const title = run.log ? "Click a spike or the curve, or type a step" : "Type a step";
      return (
        <Placeholder icon={Activity} title={title} detail="Steps count as the trainer prints them on its console." />
      );
    }
    return (
      <Placeholder
        icon={Activity}
        title="What did the model read at a step?"
        detail="Drop the run's log here: a console log, TensorBoard events, or a CSV of step and loss. With no log, choose the trainer and type a step."
      />
    );
  }

  return (
    <>
      <RunBar dataset={dataset} run={run} />
      {log.value && run.log && <Loss dataset={dataset} log={run.log} summary={log.value} step={step} />}
      {hasRun && <StepBar step={step} />}
      {body()}
    </>
  );
}
