// What is said when checks were skipped for want of a tokenizer, the same in the window, the terminal and the report.
import type { TokenizerCandidate, Validation, Verdict } from "../contract/index.ts";
import { flag, shellWord } from "./command.ts";
import { counted } from "./wording.ts";

/** The one tokenizer that ships with the program. */
export const BUILT_IN = { name: "gpt2", title: "GPT-2", vocabSize: 50_257 };
const MAX_CANDIDATES = 3;

export type ShownVerdict = Verdict | "unverified";

/** For the whole set, or for one shard's `verdict`. "OK" is kept for data whose text was checked too. */
export function shownVerdict(
  validation: Pick<Validation, "verdict" | "unverified">,
  verdict = validation.verdict,
): ShownVerdict {
  return verdict === "ok" && validation.unverified.length > 0 ? "unverified" : verdict;
}

/** "6 checks were skipped because the tokenizer is unknown", or null. */
export function unverifiedCause({ unverified: { length } }: Pick<Validation, "unverified">): string | null {
  if (length === 0) return null;
  return `${counted(length, "check")} ${length === 1 ? "was" : "were"} skipped because the tokenizer is unknown`;
}

export function candidateClaim({ title }: TokenizerCandidate, rank = 0): string {
  return rank === 0 ? `The ids look like those of ${title}.` : `They also fit ${title}.`;
}

/** How to settle it with the command line. Each candidate has its evidence. */
export function tokenizerAdvice(candidates: TokenizerCandidate[]): Array<{ advice: string; evidence: string | null }> {
  if (candidates.length === 0) {
    return [
      {
        advice: "Name the tokenizer that wrote the data with --tokenizer: a file, a folder, or a Hub or tiktoken name.",
        evidence: null,
      },
    ];
  }
  return candidates.slice(0, MAX_CANDIDATES).map((candidate, rank) => {
    const words = flag("--tokenizer", candidate.name).map(shellWord).join(" ");
    const source = candidate.name === BUILT_IN.name ? "is built in" : "may download it";
    return {
      advice: `${candidateClaim(candidate, rank)} Pass ${words} (which ${source}).`,
      evidence: candidate.evidence,
    };
  });
}
