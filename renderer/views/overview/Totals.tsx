import { useMemo } from "react";
import type { Stats } from "../../../main/contract/index.ts";
import { SPLIT_NAMES, splitsOf } from "../../../main/presentation/splits.ts";
import { compact, counted, exact, percent } from "../../../main/presentation/wording.ts";
import { type Figure, Figures } from "../../components/Figures.tsx";
import { showShard } from "../../components/ShardLink.tsx";
import { StatsLabel } from "../../components/StatsLabel.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showView } from "../../store/navigation.ts";
import { useStatistics } from "../../store/statistics.ts";
import { findDocuments, showPane, showVocabulary } from "../../store/token-view.ts";

type FigureValue = Omit<Figure, "label">;

const unknown = (detail: string): FigureValue => ({ value: "–", detail });

/** The figures that need a scan. */
const SCANNED: Record<string, (stats: Stats, dataset: Dataset) => FigureValue> = {
  Documents: ({ documents, tokens }, { info }) =>
    documents
      ? {
          value: compact(documents),
          detail: `mean length ${compact(tokens / documents)}`,
          onClick: () => findDocuments(1, info.tokens),
        }
      : unknown(documents === null ? "no separator known" : "none found"),
  "Bytes per token": ({ bytesPerToken }, { info }) =>
    bytesPerToken === null
      ? unknown(info.tokenizer ? "no text" : "needs a tokenizer")
      : {
          value: bytesPerToken.toFixed(2),
          detail: "of decoded UTF-8",
          onClick: () => showVocabulary({ occurs: true }),
        },
  "Vocabulary use": ({ vocabularyUse, distinctTokens }, { info: { tokenizer } }) => ({
    ...(vocabularyUse !== null && tokenizer
      ? {
          value: percent(vocabularyUse),
          detail: `${exact(vocabularyUse * tokenizer.vocabSize)} of ${exact(tokenizer.vocabSize)} ids`,
        }
      : { value: compact(distinctTokens), detail: "distinct ids" }),
    onClick: () => showVocabulary({}),
  }),
  Entropy: ({ entropyBits }) => ({
    value: `${entropyBits.toFixed(2)} bits`,
    detail: "per token",
    onClick: () => showPane("distributions"),
  }),
};

function TrainedShare({ stats: { trainedTokens, tokens } }: { stats: Stats }) {
  if (trainedTokens === null) return null;
  return (
    <button
      type="button"
      className="quiet"
      title={`${counted(trainedTokens, "token")} in the loss`}
      onClick={() => showView("browse")}
    >
      Trained on <span className="strong">{percent(trainedTokens / (tokens || 1))}</span>
    </button>
  );
}

export function Totals({ dataset }: { dataset: Dataset }) {
  const { info } = dataset;
  const stats = useStatistics((state) => state.stats);
  const splits = useMemo(() => splitsOf(info.shards), [info]);
  const waiting = unknown(dataset.scanFailure || dataset.lost ? "not scanned" : "scanning…");
  return (
    <>
      <Figures
        figures={[
          {
            label: "Tokens",
            value: compact(info.tokens),
            detail: `${exact(info.tokens) === compact(info.tokens) ? "" : `${exact(info.tokens)} `}in ${counted(info.shards.length, "shard")}`,
            onClick: () => showView("browse"),
          },
          ...Object.entries(SCANNED).map(([label, read]) => {
            const reading = stats ? read(stats, dataset) : waiting;
            return { label, ...reading, ...(stats?.partial && reading.onClick && { detail: "partial" }) };
          }),
        ]}
      />
      <section className="toolbar splits" aria-label="Splits">
        {(["train", "val"] as const).map((split) => {
          const { shards, tokens } = splits[split];
          const first = info.shards[shards[0] ?? -1];
          if (!first)
            return (
              <span key={split} className="muted">
                No {SPLIT_NAMES[split].toLowerCase()} shards
              </span>
            );
          const title = `${counted(tokens, "token")} in ${counted(shards.length, "shard")}`;
          return (
            <button key={split} type="button" className="quiet" title={title} onClick={() => showShard(first)}>
              {SPLIT_NAMES[split]} <span className="strong">{compact(tokens)} tokens</span>{" "}
              {percent(tokens / (info.tokens || 1))}
            </button>
          );
        })}
        {splits.train.tokens > 0 && splits.val.tokens > 0 && (
          <button type="button" className="link" onClick={() => showPane("compare")}>
            Compare
          </button>
        )}
        {stats && <TrainedShare stats={stats} />}
        <span className="push" />
        <StatsLabel dataset={dataset} />
      </section>
    </>
  );
}
