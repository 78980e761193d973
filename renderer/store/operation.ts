// The one long call that a user has started on a dataset: warming, evicting or the experiment.
import { create } from "zustand";
import type { Method, Outcome, Params, Result, ResultSoFar } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import type { Task } from "./task.ts";

interface Operation {
  title: string;
  /** Does the same in a terminal. */
  command: string;
}

export const useOperation = create<{ operation: (Operation & { task: Task }) | null }>(() => ({ operation: null }));

interface OperationOptions<M extends Method> {
  /** Cancels the call. Without it, the call outlives its dataset. */
  lifetime?: AbortSignal;
  onPartial?: (partial: ResultSoFar<M>) => void;
}

export async function runOperation<M extends Method>(
  about: Operation,
  method: M,
  params: Params<M>,
  { lifetime, onPartial }: OperationOptions<M> = {},
): Promise<Outcome<Result<M>>> {
  const controller = new AbortController();
  useOperation.setState({ operation: { ...about, task: { progress: null, controller } } });
  const outcome = await call(method, params, {
    signal: AbortSignal.any([controller.signal, ...(lifetime ? [lifetime] : [])]),
    onProgress: (progress) => {
      useOperation.setState({ operation: { ...about, task: { progress, controller } } });
      if (progress.partial) onPartial?.(progress.partial as ResultSoFar<M>);
    },
  });
  useOperation.setState({ operation: null });
  return outcome;
}
