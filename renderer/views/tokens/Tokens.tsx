import "./frequency.css";
import { FileX } from "lucide-react";
import { compact, exact, percent } from "../../../main/contract/wording.ts";
import { Figures } from "../../components/Figures.tsx";
import { Meter } from "../../components/Meter.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { ScanPending } from "../../components/ScanPending.tsx";
import { Table } from "../../components/Table.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { FrequencyChart, nameOf } from "./FrequencyChart.tsx";

export function Tokens({ dataset }: { dataset: Dataset }) {
  if (!dataset.validation) return <ScanPending dataset={dataset} what="Token frequencies" />;
  const { topTokens, tokens, distinctTokens, entropyBits } = dataset.validation.stats;
  const [top] = topTokens;
  if (!top) return <Placeholder icon={FileX} title="No tokens to count" />;
  const { tokenizer } = dataset.info;
  const covered = topTokens.reduce((sum, { count }) => sum + count, 0);
  return (
    <>
      <Figures
        figures={[
          {
            label: "Distinct tokens",
            value: compact(distinctTokens),
            detail: tokenizer ? `the vocabulary has ${exact(tokenizer.vocabSize)}` : "vocabulary unknown",
          },
          { label: "Entropy", value: `${entropyBits.toFixed(2)} bits`, detail: "per token, from frequencies alone" },
          { label: `Top ${topTokens.length}`, value: percent(covered / tokens), detail: `of ${exact(tokens)} tokens` },
        ]}
      />
      <FrequencyChart topTokens={topTokens} total={tokens} />
      <Table
        label="Most frequent tokens"
        items={topTokens}
        columns={[
          { title: "Rank", width: "36px", numeric: true, cell: (_, index) => index + 1 },
          { title: "Token", width: "minmax(0, 2fr)", cell: (token) => <bdi className="chip">{nameOf(token)}</bdi> },
          { title: "Id", width: "80px", numeric: true, cell: ({ id }) => id },
          { title: "Occurrences", width: "120px", numeric: true, cell: ({ count }) => exact(count) },
          { title: "Share", width: "64px", numeric: true, cell: ({ count }) => percent(count / tokens) },
          {
            title: "Against the top",
            width: "minmax(0, 2fr)",
            cell: ({ count }) => <Meter share={count / top.count} />,
          },
        ]}
      />
    </>
  );
}
