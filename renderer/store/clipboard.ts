import { create } from "zustand";
import type { TokenWindow } from "../../main/contract/index.ts";
import { exact } from "../../main/presentation/wording.ts";
import { ask, call } from "../client.ts";
import { type Dataset, useDataset } from "./dataset.ts";
import { locate } from "./documents.ts";
import { useNavigation } from "./navigation.ts";
import { notify, valueOrNotify } from "./notice.ts";
import { type Span, spanOf } from "./place.ts";
import { LEAD_TOKENS, plainText } from "./plain-text.ts";

const MAX_TOKENS = 1_000_000;
/** The most that the engine decodes in one call. A longer copy shows its progress. */
const TOKENS_PER_READ = 65_536;
const CONFIRMATION_MS = 2000;

interface Copied {
  /** What was copied a moment ago, so that its button can say so. */
  subject: string | null;
  /** A long copy that is under way. */
  reading: { tokens: number; share: number; controller: AbortController } | null;
}

export const useCopied = create<Copied>(() => ({ subject: null, reading: null }));
let confirming: ReturnType<typeof setTimeout> | undefined;
let latest = new AbortController();

/** Ends any copy that is under way, which would otherwise overwrite a later one. */
function beginCopy(): AbortController {
  latest.abort();
  latest = new AbortController();
  useCopied.setState({ reading: null });
  return latest;
}

export async function copy(text: string, subject = text): Promise<void> {
  beginCopy();
  const outcome = await ask("copy", { text });
  if (!outcome.ok) return notify(outcome.failure);
  useCopied.setState({ subject });
  clearTimeout(confirming);
  confirming = setTimeout(() => useCopied.setState({ subject: null }), CONFIRMATION_MS);
}

/** Reads the tokens again, since most of them may be far from the screen. */
async function copyTokens(
  { info, lifetime }: Dataset,
  { at, end }: Span,
  as: "text" | "ids" | "document",
): Promise<void> {
  const tokens = end - at;
  if (tokens > MAX_TOKENS) {
    const message = `${exact(tokens)} tokens are too many to copy.`;
    const hint = `Select up to ${exact(MAX_TOKENS)}, or write them to a file with \`shardscope show\`.`;
    return notify({ code: "over-limit", message, hint });
  }
  const asIds = as === "ids" || !info.tokenizer;
  const controller = beginCopy();
  const signal = AbortSignal.any([controller.signal, lifetime.signal]);
  const windows: TokenWindow[] = [];
  let next = asIds ? at : Math.max(0, at - LEAD_TOKENS);
  while (next < end) {
    if (tokens > TOKENS_PER_READ)
      useCopied.setState({ reading: { tokens, share: Math.max(0, next - at) / tokens, controller } });
    const outcome = await call("read", { dataset: info.id, at: next, count: end - next }, { signal });
    const window = signal.aborted ? null : valueOrNotify(outcome);
    if (!window?.ids.length) break;
    windows.push(window);
    next += window.ids.length;
  }
  if (controller === latest) useCopied.setState({ reading: null });
  if (next < end) return;
  const ids = (): string => windows.map((window) => window.ids.join(", ")).join(", ");
  await copy(asIds ? ids() : plainText(windows, { at, isDocument: as === "document" }, info), as);
}

export async function copySelection(as: "text" | "ids"): Promise<void> {
  const [{ dataset }, { selection }] = [useDataset.getState(), useNavigation.getState()];
  if (dataset && selection) await copyTokens(dataset, spanOf(selection), as);
}

/** Copies the document that Browse is on. */
export async function copyDocument(): Promise<void> {
  const { dataset } = useDataset.getState();
  const document = dataset && valueOrNotify(await locate(dataset, useNavigation.getState().focus));
  if (document) await copyTokens(dataset, { at: document.at, end: document.at + document.tokens }, "document");
}
