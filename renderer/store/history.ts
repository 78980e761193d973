// Back, Forward and reload. The current entry mirrors the screen, and a step starts a new one.
import { create } from "zustand";
import { closeDataset, openDataset, useDataset } from "./dataset.ts";
import { beginDraft, type Draft, discardDraft, useDraft } from "./draft.ts";
import { type MixForm, showMixForm, useMixForm } from "./mix-form.ts";
import { currentSpot, enterSpot, useNavigation } from "./navigation.ts";
import { cancelPendingOpen } from "./open-paths.ts";
import { fitSpot, isSame, type Place, sourceKey } from "./place.ts";
import { usePlayground } from "./playground.ts";

const MAX_ENTRIES = 200;

/** With none of these, it is the start screen. */
interface Screen {
  place: Place | null;
  /** A form covers the dataset. */
  form: Pick<Draft, "options" | "job" | "proposedOut" | "isSample"> | { mix: Pick<MixForm, "options" | "job"> } | null;
  playground: boolean;
}

export interface Entry {
  id: string;
  screen: Screen;
}

export interface History {
  entries: Entry[];
  index: number;
}

const START_SCREEN: Screen = { place: null, form: null, playground: false };

export function newEntry(place: Place | null): Entry {
  return { id: crypto.randomUUID(), screen: { ...START_SCREEN, place } };
}

export const useHistory = create<History>(() => ({ entries: [newEntry(null)], index: 0 }));

export function currentPlace(): Place | null {
  const { dataset } = useDataset.getState();
  return dataset && { source: dataset.source, spot: currentSpot() };
}

function currentScreen(): Screen {
  const { draft } = useDraft.getState();
  const mix = useMixForm.getState().form;
  const tokenizing = draft && {
    options: draft.options,
    job: draft.job,
    proposedOut: draft.proposedOut,
    isSample: draft.isSample,
  };
  const form = tokenizing ?? (mix && { mix: { options: mix.options, job: mix.job } });
  return { place: currentPlace(), form, playground: usePlayground.getState().alone };
}

function push(entry: Entry): void {
  const { entries, index } = useHistory.getState();
  const kept = [...entries.slice(0, index + 1), entry].slice(-MAX_ENTRIES);
  useHistory.setState({ entries: kept, index: kept.length - 1 });
}

let [isRestoring, recordedSteps] = [false, 0];

function record(): void {
  const [{ entries, index }, { steps }, screen] = [useHistory.getState(), useNavigation.getState(), currentScreen()];
  const [entry, hasStepped] = [entries[index], steps !== recordedSteps];
  recordedSteps = steps;
  if (isRestoring || !entry) return;
  const { form, playground } = entry.screen;
  const isNew = hasStepped || screen.form !== null || (screen.playground && !playground);
  // What follows a form takes its entry, so that Back does not offer a finished job again.
  if (isNew && !form) push({ ...newEntry(null), screen });
  // The screen is also empty while an entry's dataset is being opened, or has failed to.
  else if (form || screen.place || screen.playground)
    useHistory.setState({ entries: entries.with(index, { ...entry, screen }) });
}

/** A tokenizer or an element type that is chosen later holds for the earlier steps in those files too. */
function shareReading(): void {
  const source = currentPlace()?.source;
  const adopt = (entry: Entry): Entry => {
    const { place } = entry.screen;
    if (!source || !place || !isSame(place.source.paths, source.paths)) return entry;
    return { ...entry, screen: { ...entry.screen, place: { ...place, source } } };
  };
  useHistory.setState(({ entries }) => ({ entries: entries.map(adopt) }));
}

useNavigation.subscribe(record);
useDraft.subscribe(record);
useMixForm.subscribe(record);
usePlayground.subscribe(record);
useDataset.subscribe(({ dataset }, { dataset: before }) => {
  if (dataset?.lifetime === before?.lifetime) return;
  record();
  shareReading();
});

/** Resolves once it is on screen, or the user has been told why not. */
export async function showEntry(index: number): Promise<void> {
  const screen = useHistory.getState().entries[index]?.screen;
  if (!screen) return;
  const [{ place, form, playground }, { dataset }] = [screen, useDataset.getState()];
  const isOpen = dataset && place && sourceKey(dataset.source) === sourceKey(place.source);
  isRestoring = true;
  useHistory.setState({ index });
  cancelPendingOpen();
  if (isOpen) enterSpot(fitSpot(place.spot, dataset.info), { isStep: false });
  else closeDataset();
  if (form && "options" in form) beginDraft(form.options, form);
  else discardDraft();
  if (form && "mix" in form) showMixForm(form.mix.options, form.mix.job);
  usePlayground.setState({ alone: playground });
  isRestoring = false;
  if (place && !isOpen) await openDataset({ ...place.source, spot: place.spot, isStep: false });
}

export function pushAndShow(entry: Entry): Promise<void> {
  push(entry);
  return showEntry(useHistory.getState().index);
}

export function restoreHistory(history: History): Promise<void> {
  useHistory.setState(history);
  return showEntry(history.index);
}

export type Way = "back" | "forward";

/** How many entries away the nearest other screen is, or 0. Closing a form leaves two alike. */
export function distanceTo(way: Way, { entries, index }: History): number {
  const step = way === "back" ? -1 : 1;
  let next = index + step;
  while (entries[next] && isSame(entries[next]?.screen, entries[index]?.screen)) next += step;
  return entries[next] ? next - index : 0;
}

let travel = (distance: number): unknown => showEntry(useHistory.getState().index + distance);

/** For a browser, whose own history has to move in step. */
export function travelWith(go: (distance: number) => void): void {
  travel = go;
}

export function stepHistory(way: Way): void {
  const distance = distanceTo(way, useHistory.getState());
  if (distance !== 0) travel(distance);
}
