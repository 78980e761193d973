import type { DatasetInfo, DocumentFilter, Finding, Flag } from "../../../main/contract/index.ts";

const FLAGS_OF_CODES: Record<string, Flag> = {
  "duplicate-documents": "duplicate",
  "near-duplicates": "near-duplicate",
  "val-leak": "leak",
  contamination: "contaminated",
  repetition: "loop",
  "garbled-text": "garbled",
};

/** The filter that lists the documents of a finding. Null if it is not about whole documents. */
export function documentsBehind(
  { code, tokens, expected }: Finding,
  info: DatasetInfo,
): Partial<DocumentFilter> | null {
  // The note on runs of whitespace has no limit, and those runs are not flagged as loops.
  if (info.packed || (code === "repetition" && expected === null)) return null;
  const flag = FLAGS_OF_CODES[code];
  if (flag) return { flags: [flag] };
  if (code === "empty-documents") return { maxTokens: 1 };
  // A finding's length leaves out the separator, which a document in an index may lack.
  return code === "length-spike" && tokens !== null ? { minTokens: tokens, maxTokens: tokens + 1 } : null;
}
