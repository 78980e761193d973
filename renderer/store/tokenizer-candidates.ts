// The tokenizers that the open dataset's ids look like, and the loading of one.
import { create } from "zustand";
import type { TokenizerCandidate } from "../../main/contract/index.ts";
import { call } from "../client.ts";
import type { Dataset } from "./dataset.ts";
import { notify } from "./notice.ts";
import { adoptTokenizer } from "./open-paths.ts";

export const useCandidateLoad = create<{ load: { title: string; controller: AbortController } | null }>(() => ({
  load: null,
}));

/** From samples until the scan has seen every id. */
export function candidatesFor({ info, validation }: Dataset): TokenizerCandidate[] {
  return info.tokenizer ? [] : (validation ?? info).tokenizerCandidates;
}

/** Loads it first, since that may download it, and the dataset stays usable meanwhile. */
export async function adoptCandidate({ lifetime }: Dataset, { name, title }: TokenizerCandidate): Promise<void> {
  useCandidateLoad.getState().load?.controller.abort();
  const load = { title, controller: new AbortController() };
  const signal = AbortSignal.any([load.controller.signal, lifetime.signal]);
  const end = (): void => useCandidateLoad.setState((state) => (state.load === load ? { load: null } : state));
  notify(null);
  useCandidateLoad.setState({ load });
  signal.addEventListener("abort", end);
  const outcome = await call("tokenizer", { source: name }, { signal });
  end();
  if (signal.aborted) return;
  if (outcome.ok) adoptTokenizer(name);
  else notify({ ...outcome.failure, message: `${title} could not be loaded. ${outcome.failure.message}` });
}
