import type { Command } from "commander";
import type { DatasetInfo, Validation } from "../../contract/index.ts";
import { counted, exact } from "../../contract/wording.ts";
import { describeFinding } from "../findings.ts";
import { type DatasetFlags, withDatasetFlags } from "../flags.ts";
import { DATA_HAS_ERRORS, type Session } from "../session.ts";
import { oneLine, print, printJson, style } from "../terminal.ts";

interface Flags extends DatasetFlags {
  strict?: boolean;
}

export function validate(program: Command, session: Session): void {
  const command = program
    .command("validate")
    .description("read every token of some shards and give a verdict")
    .argument("<path...>", "shards, or folders of them")
    .option("--strict", "exit with 1 on warnings too");

  withDatasetFlags(command, "shards/ --strict && ./train").action(async (paths: string[], flags: Flags) => {
    const dataset = await session.open(paths, flags);
    const validation = await session.call("validate", { dataset: dataset.id });
    const { verdict, findings, checks, verdicts } = validation;
    if (verdict === "error" || (verdict === "warning" && flags.strict)) process.exitCode = DATA_HAS_ERRORS;
    const shards = dataset.shards.map(({ file, tokens }, index) => ({ file, tokens, verdict: verdicts[index] }));
    if (flags.json) printJson({ verdict, findings, checks, shards, tokenizer: dataset.tokenizer?.name ?? null });
    else print(...describe(dataset, validation));
  });
}

function describe(dataset: DatasetInfo, { verdict, findings, checks }: Validation): string[] {
  const unlisted = checks.flatMap(({ code, findings: total }) => {
    const more = total - findings.filter((finding) => finding.code === code).length;
    return more > 0 ? [`and ${exact(more)} more of ${code}`] : [];
  });
  const skipped = checks.filter((check) => check.status === "skipped");
  const tally = (["passed", "failed", "skipped"] as const)
    .map((status) => `${checks.filter((check) => check.status === status).length} ${status}`)
    .join(", ");
  const headline = { ok: style("green", "OK"), warning: style("amber", "WARNINGS"), error: style("red", "FAILED") };
  return [
    ...findings.map((finding) => describeFinding(finding, style)),
    ...unlisted,
    ...(findings.length > 0 ? [""] : []),
    style("dim", oneLine(`Tokenizer: ${dataset.tokenizer?.name ?? "unknown"}. ${dataset.evidence.tokenizer}`)),
    ...skipped.map(({ code, reason }) => style("dim", oneLine(`Skipped ${code}: ${reason}`))),
    `${headline[verdict]}  ${counted(dataset.shards.length, "shard")}, ${counted(dataset.tokens, "token")}. Checks: ${tally}.`,
  ];
}
