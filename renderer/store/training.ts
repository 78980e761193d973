// The log and the step that the current spot asks for, and the documents that have been picked from steps.
import { create } from "zustand";
import type { Batch, Failure, LogSummary, Outcome, RunQuery } from "../../main/contract/index.ts";
import type { Slot } from "../../main/presentation/training.ts";
import { call } from "../client.ts";
import { type Dataset, markLostOnFailure, useDataset } from "./dataset.ts";
import { goTo, useNavigation } from "./navigation.ts";
import { isSame, type TrainingSpot } from "./place.ts";

/** How many steps' answers are kept. */
const MAX_KEPT = 16;
/** A very long run takes minutes and gigabytes, which are spent only once a step is asked for. */
const MAX_UNASKED_MS = 3000;

interface Asked<T> {
  /** While the next is on its way, this is the one before. */
  value: T | null;
  failure: Failure | null;
  /** Cancels the call, while there is one. */
  pending: AbortController | null;
}

interface TrainingState {
  log: Asked<LogSummary>;
  batch: Asked<Batch>;
  /** The numbers of documents. */
  picked: number[];
}

const NOTHING = { value: null, failure: null, pending: null };

export const useTraining = create<TrainingState>(() => ({ log: NOTHING, batch: NOTHING, picked: [] }));

/** What the states are about. */
let logAsked: RunQuery["log"] = null;
let replay: Replay | null = null;

/** The steps of one run. It asks for one at a time, and then for the next in the same direction. */
class Replay {
  readonly run: RunQuery;
  readonly #dataset: Dataset;
  readonly #controller = new AbortController();
  readonly #answers = new Map<number, Promise<Outcome<Batch>>>();
  #wanted: number | null = null;
  #direction = -1;
  #isBusy = false;
  #isPrepared = false;

  constructor(dataset: Dataset, run: RunQuery) {
    this.#dataset = dataset;
    this.run = run;
  }

  close(): void {
    this.#controller.abort();
  }

  #ask(step: number, ...signals: AbortSignal[]): Promise<Outcome<Batch>> {
    const { info, lifetime } = this.#dataset;
    const signal = AbortSignal.any([this.#controller.signal, lifetime.signal, ...signals]);
    const answer = this.#answers.get(step) ?? call("batch", { dataset: info.id, run: this.run, step }, { signal });
    this.#answers.delete(step);
    this.#answers.set(step, answer);
    for (const old of [...this.#answers.keys()].slice(0, -MAX_KEPT)) this.#answers.delete(old);
    return answer;
  }

  /** It is over when no step is wanted any more, or when another is wanted after a cancellation. */
  isOverAt(step: number | null): boolean {
    return step !== this.#wanted && (step === null || this.#controller.signal.aborted);
  }

  /** A run's first step takes longest, so the engine starts on a likely one while the user looks at the curve. */
  prepare({ spikes, firstStep }: LogSummary): void {
    if (this.#isPrepared) return;
    this.#isPrepared = true;
    const [step, unasked] = [spikes[0]?.onset ?? firstStep, new AbortController()];
    const timer = setTimeout(() => {
      if (this.#wanted !== null) return;
      this.#answers.delete(step);
      unasked.abort();
    }, MAX_UNASKED_MS);
    void this.#ask(step, unasked.signal).then(() => clearTimeout(timer));
  }

  async show(step: number): Promise<void> {
    if (step === this.#wanted) return;
    this.#direction = this.#wanted === step - 1 ? 1 : -1;
    this.#wanted = step;
    useTraining.setState(({ batch }) => ({ batch: { ...batch, pending: this.#controller } }));
    if (this.#isBusy) return;
    this.#isBusy = true;
    for (let shown: number | null = null; shown !== this.#wanted && replay === this; ) {
      shown = this.#wanted;
      const outcome = await this.#ask(shown);
      if (replay !== this) return;
      useTraining.setState({ batch: answered(outcome, shown === this.#wanted ? null : this.#controller) });
      if (!outcome.ok) markLostOnFailure(this.#dataset, outcome.failure);
      else if (shown === this.#wanted && shown > 0) void this.#ask(shown + this.#direction);
    }
    this.#isBusy = false;
  }
}

function answered<T>(outcome: Outcome<T>, pending: AbortController | null = null): Asked<T> {
  return outcome.ok
    ? { value: outcome.value, failure: null, pending }
    : { value: null, failure: outcome.failure, pending };
}

function forgetSteps(): void {
  replay?.close();
  replay = null;
  useTraining.setState({ batch: NOTHING });
}

async function readLog({ info, lifetime }: Dataset, log: RunQuery["log"]): Promise<void> {
  logAsked = log;
  useTraining.getState().log.pending?.abort();
  const pending = log && new AbortController();
  useTraining.setState({ log: { ...NOTHING, pending } });
  if (!log || !pending) return;
  const signal = AbortSignal.any([pending.signal, lifetime.signal]);
  const outcome = await call("training_log", { dataset: info.id, log, range: null }, { signal });
  if (useTraining.getState().log.pending !== pending) return;
  useTraining.setState({ log: answered(outcome) });
  followSpot();
}

function followSpot(): void {
  const [{ view, training }, { dataset }] = [useNavigation.getState(), useDataset.getState()];
  if (view !== "training" || !dataset || dataset.lifetime.signal.aborted) return;
  const { run, step } = training;
  if (replay && (replay.isOverAt(step) || !isSame(replay.run, run))) forgetSteps();
  if (!isSame(logAsked, run.log)) void readLog(dataset, run.log);
  const { log } = useTraining.getState();
  if (run.log ? !log.value : !run.trainer) return;
  replay ??= new Replay(dataset, run);
  if (step !== null) void replay.show(step);
  else if (log.value) replay.prepare(log.value);
}

/** After a cancellation, or for a log that has grown. */
export function askAgain(): void {
  forgetSteps();
  logAsked = null;
  followSpot();
}

useNavigation.subscribe(followSpot);
useDataset.subscribe(({ dataset }, before) => {
  if (dataset?.lifetime === before.dataset?.lifetime) return;
  // After a reopening, a number may be another document's.
  useTraining.setState({ log: NOTHING, picked: [] });
  askAgain();
});

/** A change that Back does not undo. */
export function amendTraining(change: Partial<TrainingSpot>): void {
  useNavigation.setState(({ training }) => ({ training: { ...training, ...change } }));
}

export function editRun(change: Partial<RunQuery>): void {
  amendTraining({ run: { ...useNavigation.getState().training.run, ...change }, row: null });
}

/** Null leaves it to the log or the loader. */
export function editSetting(name: string, value: string | null): void {
  const { [name]: _, ...others } = useNavigation.getState().training.run.settings;
  editRun({ settings: value === null ? others : { ...others, [name]: value } });
}

export function showStep(step: number, row: Slot | null = null): void {
  goTo({ view: "training", training: { ...useNavigation.getState().training, step, row } });
}

/** Stays within the run, where that is known. */
export function moveStep(by: number): void {
  const [{ step }, run] = [useNavigation.getState().training, useTraining.getState().batch.value?.run];
  if (step === null) return;
  const next = Math.max(run?.firstStep ?? 0, Math.min(step + by, run?.lastStep ?? Number.MAX_SAFE_INTEGER));
  if (next !== step) amendTraining({ step: next, row: null });
}

/** Another log is another run, so what was typed for the one before goes. The same log is read again. */
export function showLog(paths: string[]): void {
  const { training } = useNavigation.getState();
  const { run } = training;
  if (isSame(run.log?.paths, paths)) {
    goTo({ view: "training" });
    askAgain();
    return;
  }
  const kept = run.log ? { trainer: null, settings: {} } : run;
  goTo({
    view: "training",
    training: { ...training, run: { ...kept, log: { paths, metric: null } }, step: null, row: null },
  });
}

export function pick(documents: number[], isPicked: boolean): void {
  useTraining.setState(({ picked }) => {
    const others = picked.filter((document) => !documents.includes(document));
    return { picked: isPicked ? [...new Set([...others, ...documents])].sort((a, b) => a - b) : others };
  });
}
