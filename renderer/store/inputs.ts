// The files and folders that the Tokenize form reads.
import { tokenizeDefaults } from "../../main/contract/defaults.ts";
import type { TokenizeOptions } from "../../main/contract/index.ts";
import { FIXED_BY_SET } from "../../main/presentation/command.ts";
import { ask, call } from "../client.ts";
import { useDataset } from "./dataset.ts";
import { adoptProposedOut, beginDraft, editDraft, isDraftSent, useDraft } from "./draft.ts";
import { useJobs } from "./jobs.ts";
import { valueOrNotify } from "./notice.ts";

/** Whether a dropped corpus joins the form. The sample's folder and shard size would suit no other corpus. */
export function takesDrops(): boolean {
  const { draft } = useDraft.getState();
  // The form of a finished job stays up while its shards open.
  const isDone = useJobs.getState().jobs.some(({ id, state }) => id === draft?.job && state.is === "finished");
  return draft !== null && !draft.isSample && !isDraftSent() && !isDone;
}

export async function setInputs(inputs: string[]): Promise<void> {
  editDraft({ inputs });
  const proposed = await ask("proposeOutput", { paths: inputs });
  const { draft } = useDraft.getState();
  const follows = draft?.options.inputs === inputs && draft.options.out === draft.proposedOut && !draft.options.append;
  if (proposed.ok && follows) adoptProposedOut(proposed.value);
}

export function addInputs(paths: string[]): void {
  const inputs = useDraft.getState().draft?.options.inputs ?? [];
  void setInputs([...new Set([...inputs, ...paths])]);
}

export async function chooseInputs(what: "files" | "folder"): Promise<void> {
  const paths = valueOrNotify(await ask("choose", { what })) ?? [];
  if (paths.length > 0) addInputs(paths);
}

export function holdOut(paths: string[]): void {
  const { valInputs = [], append, valShare = null } = useDraft.getState().draft?.options ?? {};
  editDraft({ valInputs: [...new Set([...valInputs, ...paths])], valShare: append ? valShare : null });
}

export async function chooseValidation(): Promise<void> {
  const paths = valueOrNotify(await ask("choose", { what: "files" })) ?? [];
  if (paths.length > 0) holdOut(paths);
}

/** The set's options replace the form's, but for the ways of reading that the user has chosen. */
export function appendTo(set: TokenizeOptions): void {
  const options = useDraft.getState().draft?.options;
  if (!options) return;
  const isChosen = (key: keyof typeof tokenizeDefaults): boolean =>
    !FIXED_BY_SET.some((fixed) => fixed === key) && options[key] !== tokenizeDefaults[key];
  const chosen = (Object.keys(tokenizeDefaults) as Array<keyof typeof tokenizeDefaults>).filter(isChosen);
  const { inputs, valInputs, out } = options;
  editDraft({
    ...set,
    ...Object.fromEntries(chosen.map((key) => [key, options[key]])),
    inputs,
    valInputs,
    out,
    overwrite: false,
  });
}

/** Asks for the files to add to the open dataset, and shows their form. */
export async function beginAppend(): Promise<void> {
  const [out] = useDataset.getState().dataset?.info.paths ?? [];
  const set = out === undefined ? null : valueOrNotify(await call("append_options", { out }));
  const inputs = (set && valueOrNotify(await ask("choose", { what: "files" }))) ?? [];
  if (set && inputs.length > 0) beginDraft({ ...set, inputs });
}
