import type { Command } from "commander";
import type { DatasetInfo, Stats } from "../../contract/index.ts";
import { byteSize, exact, percent, tokenLabel } from "../../contract/wording.ts";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { oneLine, print, printJson, table } from "../terminal.ts";

interface Flags extends DatasetFlags {
  top: number;
}

export function stats(program: Command, session: Session): void {
  const command = program
    .command("stats")
    .description("count the tokens and documents of some shards")
    .argument("<path...>", "shards, or folders of them")
    .option("--top <n>", "how many of the most frequent tokens to list", wholeNumber(0), 20);

  withDatasetFlags(command, "shards/ --top 50").action(async (paths: string[], flags: Flags) => {
    const dataset = await session.openAndWarn(paths, flags);
    const result = await session.call("stats", { dataset: dataset.id, top: flags.top });
    const shards = dataset.shards.map(({ file, tokens }, index) => ({ file, tokens, ...result.shards[index] }));
    if (flags.json) printJson({ ...result, tokenizer: dataset.tokenizer?.name ?? null, shards });
    else print(...describe(dataset, result));
  });
}

function describe({ shards, bytes, tokenizer, evidence }: DatasetInfo, stats: Stats): string[] {
  const totals = [
    ["Shards", `${exact(shards.length)} (${byteSize(bytes)})`],
    ["Format", stats.format === null ? "unknown" : `${stats.format}, ${stats.dtype}`],
    ["Tokenizer", oneLine(`${tokenizer?.name ?? "unknown"}. ${evidence.tokenizer}`)],
    ["Tokens", exact(stats.tokens)],
    ["Documents", stats.documents === null ? "unknown, since no separator is known" : exact(stats.documents)],
    ["Distinct", exact(stats.distinctTokens) + (tokenizer ? ` of ${exact(tokenizer.vocabSize)}` : "")],
    ["Entropy", `${stats.entropyBits.toFixed(3)} bits a token`],
  ];
  const top = stats.topTokens.map(({ id, count, text }) => [
    String(id),
    exact(count),
    percent(count / stats.tokens),
    text !== null ? tokenLabel(text) : tokenizer ? "(not in the vocabulary)" : "",
  ]);
  return [
    ...table("ll", totals),
    ...(top.length > 0 ? ["", ...table("rrrl", [["id", "count", "share", "token"], ...top])] : []),
  ];
}
