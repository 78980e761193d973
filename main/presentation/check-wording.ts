// How a validation is put into words, the same in the window, the terminal and the report.
import { TRAINERS } from "../contract/defaults.ts";
import type { DatasetInfo, Finding, Severity, TrainerReport, Validation } from "../contract/index.ts";
import { elementsIn, holdsFloats } from "./reading.ts";
import { shownVerdict } from "./unverified.ts";
import { counted, exact, percent } from "./wording.ts";

export const SEVERITY_ORDER: readonly Severity[] = ["error", "warning", "note"];

/** A finding's message is written to follow a file name. Alone it gets a capital, unless it opens with a name like llm.c. */
export function asSentence(message: string): string {
  if (TRAINERS.some((trainer) => message.startsWith(`${trainer} `))) return message;
  return message.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
}

/** "2 errors, 1 note", or nothing. */
export function tally(findings: readonly Finding[]): string {
  return SEVERITY_ORDER.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  }).join(", ");
}

/** The findings that were counted past the cap on each code. */
export function unlisted({ checks, findings }: Validation): Array<{ code: string; more: number }> {
  return checks
    .map(({ code, findings: total }) => ({ code, more: total - findings.filter((it) => it.code === code).length }))
    .filter(({ more }) => more > 0);
}

export function headline(validation: Validation): string {
  const more = unlisted(validation).reduce((sum, { more }) => sum + more, 0);
  const found = tally(validation.findings) + (more > 0 ? `, ${exact(more)} more unlisted` : "");
  const where = validation.sampled ? " in samples" : "";
  if (shownVerdict(validation) !== "unverified") return (found || "No problems found") + where;
  return `Unverified${found && `, with ${found}`}${where}`;
}

/** The checks read one tensor of each file. */
export function uncheckedTensors({ shards }: DatasetInfo): number {
  return shards.reduce((sum, { tensor }) => sum + Math.max(0, (tensor?.names.length ?? 0) - 1), 0);
}

/** "4 shards, 1,200,000 tokens, sampled (3.10% read)", or for floats "1 file, 4,096 values". */
export function coverage(info: DatasetInfo, { sampled, stats }: Validation): string {
  const { shards, tokens } = info;
  if (holdsFloats(info)) {
    const part =
      uncheckedTensors(info) > 0
        ? ` in ${exact(shards.length)} of ${exact(shards.length + uncheckedTensors(info))} tensors`
        : "";
    return `${counted(shards.length, "file")}, ${counted(elementsIn(info), "value")}${part}${sampled ? ", sampled" : ""}`;
  }
  const share = sampled ? `, sampled (${percent(stats.tokens / Math.max(tokens, 1))} read)` : "";
  return `${counted(shards.length, "shard")}, ${counted(tokens, "token")}${share}`;
}

/** "token 110,692 (389,507 in the dataset)". The second is the number that Browse and `show --at` go by. */
export function tokenPlace(tokenOffset: number, position: number | null): string {
  const inSet = position === null || position === tokenOffset ? "" : ` (${exact(position)} in the dataset)`;
  return `token ${exact(tokenOffset)}${inSet}`;
}

export function placeName({ file, tokenOffset, position }: Pick<Finding, "file" | "tokenOffset" | "position">): string {
  return `${file}${tokenOffset === null ? "" : `, ${tokenPlace(tokenOffset, position)}`}`;
}

export function describeTrainer(report: TrainerReport): string {
  const { name, microBatch, seqLen, worldSize, stepsPerEpoch, unusedTokens } = report;
  const figures =
    stepsPerEpoch === null || unusedTokens === null
      ? "steps per epoch need a full scan"
      : `${counted(stepsPerEpoch, "step")} an epoch, ${counted(unusedTokens, "train token")} unused`;
  return `With ${name} at micro-batch ${exact(microBatch)}, sequence length ${exact(seqLen)} and world size ${exact(worldSize)}: ${figures}.`;
}
