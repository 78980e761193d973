// Works out what to do with whatever arrives: a drop, a dialog's answer, an argument, a menu command.
import { create } from "zustand";
import { tokenizeDefaults, USUAL_VAL_SHARE } from "../../main/contract/defaults.ts";
import type { Choice, DatasetSource, RecentDataset } from "../../main/contract/host.ts";
import type { Outcome, Result } from "../../main/contract/index.ts";
import { isLink } from "../../main/presentation/link.ts";
import { pathName } from "../../main/presentation/path-name.ts";
import { exact } from "../../main/presentation/wording.ts";
import { ask, call } from "../client.ts";
import { cancelOpening, closeDataset, type Dataset, openDataset, reopenDataset, useDataset } from "./dataset.ts";
import { beginDraft, type Draft, discardDraft, dismissJobFailure, editDraft, isDraftSent, useDraft } from "./draft.ts";
import { addInputs, takesDrops } from "./inputs.ts";
import { editMix, isMixSent, useMixForm } from "./mix-form.ts";
import { addSources, takesSources } from "./mix-sources.ts";
import { takeStep, useNavigation } from "./navigation.ts";
import { notify, showNote, useNotice, valueOrNotify } from "./notice.ts";
import { parseLink } from "./parse-link.ts";
import type { Place } from "./place.ts";
import { leavePlayground } from "./playground.ts";
import { showLog } from "./training.ts";
import { showUnfinishedForm, unfinishedIn } from "./unfinished.ts";

interface OpenPathsState {
  identifying: AbortController | null;
  /** Given while nothing was open: it goes to whatever is opened next. */
  waitingTokenizer: string | null;
}

export const useOpenPaths = create<OpenPathsState>(() => ({ identifying: null, waitingTokenizer: null }));

/** Cancels whatever is still being identified or opened, and clears the notice. Jobs are not affected. */
export function cancelPendingOpen(): void {
  notify(null);
  useOpenPaths.getState().identifying?.abort();
  useOpenPaths.setState({ identifying: null });
  cancelOpening();
}

function takeWaitingTokenizer(): string | null {
  const { waitingTokenizer } = useOpenPaths.getState();
  forgetWaitingTokenizer();
  return waitingTokenizer;
}

export function forgetWaitingTokenizer(): void {
  useOpenPaths.setState({ waitingTokenizer: null });
}

/** Under another tokenizer, the same id is some other token. */
function noteClearedSeparator(separator: string | null): void {
  if (separator === null) return;
  showNote(`The separator “${separator}” was chosen for the earlier tokenizer, so it has been cleared.`);
}

function changeDraftTokenizer({ options }: Draft, tokenizer: string): void {
  const isOther = tokenizer !== options.tokenizer;
  editDraft({ tokenizer, ...(isOther && { separator: null }) });
  if (isOther) noteClearedSeparator(options.separator);
}

/** Null goes back to the data's own. */
export async function changeDatasetTokenizer({ info, source }: Dataset, tokenizer: string | null): Promise<void> {
  // An id that was chosen while no tokenizer was known describes the data, and stays.
  const isOther = info.tokenizer !== null && ![source.tokenizer, info.tokenizer.source].includes(tokenizer);
  const opened = await reopenDataset({ tokenizer, ...(isOther && { separator: null }) });
  if (opened && isOther) noteClearedSeparator(source.separator);
}

export function adoptTokenizer(tokenizer: string): void {
  cancelPendingOpen();
  const [{ draft }, { dataset }] = [useDraft.getState(), useDataset.getState()];
  if (isDraftSent() || isMixSent()) {
    const message = "This job has been started, so its tokenizer cannot change.";
    notify({ code: "output-busy", message, hint: "Cancel the job first, or close its form." });
  } else if (takesSources()) editMix({ tokenizer });
  else if (draft) changeDraftTokenizer(draft, tokenizer);
  else if (dataset) void changeDatasetTokenizer(dataset, tokenizer);
  else useOpenPaths.setState({ waitingTokenizer: tokenizer });
}

/** Whether tokens are on screen, with no form over them. */
export function takesLogs(): boolean {
  return (
    Boolean(useDataset.getState().dataset?.info.tokens) && !useDraft.getState().draft && !useMixForm.getState().form
  );
}

/** An event file, or a folder of them, may pass for bare ids. */
const areEventFiles = (paths: string[]): boolean => paths.every((path) => pathName(path).includes("tfevents"));

/** The check reads both ends of a file. With no set open it can only give a note, so shards do not wait for it. */
async function checkForLog(
  paths: string[],
  identified: Promise<Outcome<Result<"identify">>>,
  signal: AbortSignal,
): Promise<Outcome<boolean> | null> {
  if (!takesLogs()) {
    const kind = await identified;
    if (paths.length > 1 || !((kind.ok && kind.value === "corpus") || areEventFiles(paths))) return null;
  }
  return call("is_log", { paths }, { signal });
}

function isMeantAsLog(paths: string[], isCorpus: boolean, looksLikeLog: boolean, isDropped: boolean): boolean {
  const [names, isTraining] = [paths.map(pathName), useNavigation.getState().view === "training"];
  if (looksLikeLog) return isCorpus || isTraining || areEventFiles(paths);
  // On the Training view, plain text is told why it is no log.
  return isCorpus && isDropped && isTraining && !names.some((name) => /\.(jsonl?|parquet|arrow)\b/.test(name));
}

/** With `adds`, a corpus or a set joins the form that is being filled in. */
export async function openPaths(paths: string[], { adds = false } = {}): Promise<void> {
  const [first] = paths;
  if (first === undefined) return;
  cancelPendingOpen();
  if (isLink(first)) {
    const place = valueOrNotify(parseLink(first));
    return place ? openPlace(place) : undefined;
  }
  const identifying = new AbortController();
  const { signal } = identifying;
  useOpenPaths.setState({ identifying });
  const identification = call("identify", { paths }, { signal });
  const [identified, proposed, looksLikeLog] = await Promise.all([
    identification,
    ask("proposeOutput", { paths }),
    checkForLog(paths, identification, signal),
  ]);
  if (signal.aborted) return;
  useOpenPaths.setState({ identifying: null });
  const kind = valueOrNotify(identified);
  const isLog = looksLikeLog?.ok && isMeantAsLog(paths, kind === "corpus", looksLikeLog.value, adds);
  if (isLog && takesLogs()) return showLog(paths);
  if (isLog && looksLikeLog.value) {
    showNote(`“${pathName(first)}” looks like a training log. Open the run's shards first, then drop it on them.`);
    if (kind !== "corpus") return;
  }
  if (kind === "tokenizer") adoptTokenizer(first);
  if (kind === "model") await openModel(first);
  if (kind === "corpus" && adds && takesDrops()) addInputs(paths);
  else if (kind === "corpus" && adds && takesSources())
    showNote("A mix is made of shards. Tokenize this corpus first, with File > Open.");
  else if (kind === "corpus") {
    const tokenizer = takeWaitingTokenizer() ?? tokenizeDefaults.tokenizer;
    const out = valueOrNotify(proposed) ?? "";
    beginDraft({ ...tokenizeDefaults, valShare: USUAL_VAL_SHARE, inputs: paths, out, tokenizer }, { proposedOut: out });
  }
  if (kind === "shards" && adds && takesSources()) await addSources(paths);
  else if (kind === "shards") await openShards({ paths, tokenizer: null, separator: null });
}

/** A model folder is a tokenizer to a form or to tokens, and weights otherwise. The other reading is one click away. */
async function openModel(folder: string): Promise<void> {
  const openWeights = async (): Promise<void> => {
    cancelPendingOpen();
    if (!(await openDataset({ paths: [folder], tokenizer: null }))) return;
    discardDraft();
    const run = (): void => {
      closeCurrent();
      adoptTokenizer(folder);
    };
    showNote(`“${pathName(folder)}” is open as weights. It also has a tokenizer.`, {
      label: "Use its tokenizer instead",
      run,
    });
  };
  if (!useDraft.getState().draft && !useDataset.getState().dataset?.info.tokens) return openWeights();
  adoptTokenizer(folder);
  if (useNotice.getState().failure) return;
  showNote(`“${pathName(folder)}” is taken as the tokenizer. It also has weights.`, {
    label: "Open its weights",
    run: openWeights,
  });
}

/** For a link, which may be older than the files. */
export async function openPlace({ source, spot }: Place): Promise<void> {
  cancelPendingOpen();
  if (!(await openDataset({ ...source, spot }))) return;
  discardDraft();
  const tokens = useDataset.getState().dataset?.info.tokens ?? 0;
  if (spot.top > 0 && spot.top >= tokens) {
    showNote(`The link is to token ${exact(spot.top)}, and this dataset has only ${exact(tokens)}.`);
  }
}

async function openShards({ paths, tokenizer, separator, readAs }: DatasetSource): Promise<void> {
  const chosen = takeWaitingTokenizer() ?? tokenizer;
  const isOther = chosen !== tokenizer;
  const opened = await openDataset({ paths, tokenizer: chosen, separator: isOther ? null : separator, readAs });
  if (opened) discardDraft();
  if (opened && isOther) noteClearedSeparator(separator);
  // A job that stopped before its first shard has left nothing to open, but can be resumed.
  const { failure } = useNotice.getState();
  const nothing = opened ? useDataset.getState().dataset?.info.shards.length === 0 : failure !== null;
  const unfinished = nothing && (await unfinishedIn(paths));
  if (!unfinished) return;
  notify(null);
  if (opened) closeDataset();
  showUnfinishedForm(unfinished);
}

export async function openRecent(dataset: RecentDataset): Promise<void> {
  cancelPendingOpen();
  await openShards(dataset);
}

export async function reopenCurrent(): Promise<void> {
  cancelPendingOpen();
  await reopenDataset();
}

export async function choose(what: Choice): Promise<void> {
  const paths = valueOrNotify(await ask("choose", { what })) ?? [];
  const [first] = paths;
  if (first === undefined) return;
  if (what === "tokenizer") adoptTokenizer(first);
  else if (what === "output") editDraft({ out: first });
  else await openPaths(paths);
}

export async function openSample(): Promise<void> {
  const options = valueOrNotify(await ask("sample", null));
  if (!options) return;
  cancelPendingOpen();
  beginDraft({ ...options, tokenizer: takeWaitingTokenizer() ?? options.tokenizer }, { isSample: true });
}

/** Closes the form if it is up, else the dataset or the playground. */
export function closeCurrent(): void {
  cancelPendingOpen();
  dismissJobFailure();
  if (useDraft.getState().draft || useMixForm.getState().form) discardDraft();
  else {
    closeDataset();
    leavePlayground();
    takeStep();
  }
}
