import { create } from "zustand";
import { scanCommand, searchCommand } from "../../main/presentation/command.ts";
import { exact, pieceText } from "../../main/presentation/wording.ts";
import { ask, call } from "../client.ts";
import { useDataset } from "./dataset.ts";
import { spanOf, useNavigation } from "./navigation.ts";
import { notify, valueOrNotify } from "./notice.ts";
import { useSearch } from "./search.ts";

const MAX_TOKENS = 1_000_000;
const CONFIRMATION_MS = 2000;

/** What was copied a moment ago, so that its button can say so. */
export const useCopied = create<{ subject: string | null }>(() => ({ subject: null }));
let confirming: ReturnType<typeof setTimeout> | undefined;

export async function copy(text: string, subject = text): Promise<void> {
  const outcome = await ask("copy", { text });
  if (!outcome.ok) return notify(outcome.failure);
  useCopied.setState({ subject });
  clearTimeout(confirming);
  confirming = setTimeout(() => useCopied.setState({ subject: null }), CONFIRMATION_MS);
}

/** Reads the tokens again, since most of a selection may be far from the screen. */
export async function copySelection(as: "text" | "ids"): Promise<void> {
  const { dataset } = useDataset.getState();
  const { selection } = useNavigation.getState();
  if (!dataset || !selection) return;
  const { info, lifetime } = dataset;
  const { at, end } = spanOf(selection);
  if (end - at > MAX_TOKENS) {
    const message = `${exact(end - at)} tokens are too many to copy.`;
    const hint = `Select up to ${exact(MAX_TOKENS)}, or write them to a file with \`shardscope show\`.`;
    return notify({ code: "over-limit", message, hint });
  }
  const asIds = as === "ids" || !info.tokenizer;
  const parts: string[] = [];
  for (let next = at; next < end; ) {
    const window = valueOrNotify(await call("read", { dataset: info.id, at: next, count: end - next }, lifetime));
    if (!window?.ids.length) return;
    parts.push(asIds ? window.ids.join(", ") : window.pieces.map(pieceText).join(""));
    next += window.ids.length;
  }
  await copy(parts.join(asIds ? ", " : ""), as);
}

/** Copies the search's command while its hits are shown, and otherwise the scan's. */
export async function copyCommand(): Promise<void> {
  const { dataset } = useDataset.getState();
  const search = useNavigation.getState().view === "browse" && useSearch.getState().search;
  if (dataset)
    await copy(search ? searchCommand(dataset.source, search.query) : scanCommand(dataset.source, dataset.settings));
}
