// The files and folders that the Tokenize form reads.
import { ask } from "../client.ts";
import { adoptProposedOut, editDraft, isDraftSent, useDraft } from "./draft.ts";
import { valueOrNotify } from "./notice.ts";

/** Whether a dropped corpus joins the form. The sample's folder and shard size would suit no other corpus. */
export function takesDrops(): boolean {
  const { draft } = useDraft.getState();
  return draft !== null && !draft.isSample && !isDraftSent();
}

export async function setInputs(inputs: string[]): Promise<void> {
  editDraft({ inputs });
  const proposed = await ask("proposeOutput", { paths: inputs });
  const { draft } = useDraft.getState();
  const follows = draft?.options.inputs === inputs && draft.options.out === draft.proposedOut;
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
