import type { Command } from "commander";
import type { DatasetInfo, Distributions, Stats } from "../../contract/index.ts";
import { holdsFloats } from "../../presentation/reading.ts";
import { SPLIT_NAMES, splitsOf } from "../../presentation/splits.ts";
import { patternName, percentileName } from "../../presentation/token-wording.ts";
import { tokenizerAdvice } from "../../presentation/unverified.ts";
import { byteSize, counted, exact, percent, tokenLabel } from "../../presentation/wording.ts";
import { describeDistributions } from "../distributions.ts";
import { type DatasetFlags, wholeNumber, withDatasetFlags } from "../flags.ts";
import type { Session } from "../session.ts";
import { describeTensor, measureTensors, tensorJson } from "../tensors.ts";
import { oneLine, print, printJson, style, table } from "../terminal.ts";

interface StatsFlags extends DatasetFlags {
  top: number;
  distributions?: boolean;
}

export function stats(program: Command, session: Session): void {
  const command = program
    .command("stats")
    .description("count the tokens and documents of some shards, or measure a tensor")
    .argument("<path...>", "shards, or folders of them")
    .option("--top <n>", "how many of the most frequent tokens to list", wholeNumber(0), 20)
    .option("--distributions", "also ranks, ids, document lengths, kinds, and entropy and drift along the set");

  withDatasetFlags(command, "shards/ --top 50").action(async (paths: string[], flags: StatsFlags) => {
    const dataset = await session.openAndWarn(paths, flags);
    const result = await session.call("stats", { dataset: dataset.id, top: flags.top });
    // For a set of token shards, the range of each file's ids is not worth two more passes.
    const isMeasured = holdsFloats(dataset) || dataset.shards.length === 1;
    const tensors = isMeasured ? await measureTensors(session, dataset) : [];
    const wanted = flags.distributions || !flags.json;
    const distributions = wanted ? await session.call("distributions", { dataset: dataset.id }) : null;
    if (flags.json) {
      const { train, val } = splitsOf(dataset.shards);
      printJson({
        ...(tensors.length === 1 && tensors.map(tensorJson)[0]),
        ...(tensors.length > 1 && { tensors: tensors.map(tensorJson) }),
        ...result,
        tokenizer: dataset.tokenizer?.name ?? null,
        masks: dataset.masks,
        boundaryPattern: dataset.boundaryPattern,
        shards: dataset.shards.map(({ file, tokens }, index) => ({ file, tokens, ...result.shards[index] })),
        splits: { train: train.tokens, val: val.tokens },
        ...(flags.distributions && { distributions }),
      });
    } else if (holdsFloats(dataset)) {
      print(tensors.map((tensor) => describeTensor(tensor, true).join("\n")).join("\n\n"));
    } else {
      for (const tensor of tensors) print(...describeTensor(tensor, false), "");
      print(describe(dataset, result, distributions).join("\n"));
      if (flags.distributions && distributions) print(...describeDistributions(distributions));
    }
  });
}

function splitLines({ shards, tokens: total }: DatasetInfo): string[][] {
  const splits = splitsOf(shards);
  return (["train", "val"] as const).map((split) => {
    const { shards, tokens } = splits[split];
    const size = `${counted(tokens, "token")} (${percent(tokens / total)}) in ${counted(shards.length, "shard")}`;
    return [SPLIT_NAMES[split], tokens > 0 ? size : "none"];
  });
}

function trainedLines({ masks }: DatasetInfo, { trainedTokens, tokens }: Stats): string[][] {
  if (trainedTokens === null) return [];
  const share = percent(trainedTokens / Math.max(tokens, 1));
  return [["Trained on", oneLine(`${counted(trainedTokens, "token")} (${share}), by ${masks.join(", ")}`)]];
}

function describe(dataset: DatasetInfo, stats: Stats, distributions: Distributions | null): string[] {
  const { shards, bytes, tokenizer, evidence, boundaryPattern } = dataset;
  const lengths = distributions?.lengthPercentiles.map((it) => `${percentileName(it.percent)} ${exact(it.tokens)}`);
  const use = tokenizer ? ` of ${exact(tokenizer.vocabSize)} (${percent(stats.vocabularyUse ?? 0)} in use)` : "";
  const likely = tokenizer ? undefined : tokenizerAdvice(dataset.tokenizerCandidates).find((it) => it.evidence);
  const source = dataset.indexed ? ", by the index" : "";
  const totals = [
    ["Shards", `${exact(shards.length)} (${byteSize(bytes)})`],
    ["Format", stats.format === null ? "unknown" : `${stats.format}, ${stats.dtype}`],
    ["Tokenizer", oneLine(`${tokenizer?.name ?? "unknown"}. ${evidence.tokenizer}`)],
    ...(likely ? [["", oneLine(likely.advice)]] : []),
    ["Tokens", exact(stats.tokens)],
    ...trainedLines(dataset, stats),
    ...splitLines(dataset),
    ["Documents", stats.documents === null ? "unknown, since no separator is known" : exact(stats.documents) + source],
    ...(boundaryPattern ? [["Boundaries", patternName(boundaryPattern, tokenizer !== null)]] : []),
    ...(lengths?.length ? [["Lengths", lengths.join("  ")]] : []),
    ...(stats.bytesPerToken === null ? [] : [["Text", `${stats.bytesPerToken.toFixed(3)} bytes a token`]]),
    ["Distinct", exact(stats.distinctTokens) + use],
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
    ...(stats.fromCache
      ? [style("dim", "  From the cache, since the files are unchanged. --no-cache reads them.")]
      : []),
    ...(top.length > 0 ? ["", ...table("rrrl", [["id", "count", "share", "token"], ...top])] : []),
  ];
}
