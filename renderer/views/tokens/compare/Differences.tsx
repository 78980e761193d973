import { Equal } from "lucide-react";
import type { Comparison, TokenDifference } from "../../../../main/contract/index.ts";
import type { Side } from "../../../../main/presentation/table-commands.ts";
import { finePercent, sideWithMore } from "../../../../main/presentation/token-wording.ts";
import { compact, counted, percent } from "../../../../main/presentation/wording.ts";
import { Figures } from "../../../components/Figures.tsx";
import { Meter } from "../../../components/Meter.tsx";
import { Placeholder } from "../../../components/Placeholder.tsx";
import { showShard } from "../../../components/ShardLink.tsx";
import { type Column, Table } from "../../../components/Table.tsx";
import type { SideName } from "../../../store/comparison.ts";
import type { Dataset } from "../../../store/dataset.ts";
import { findToken } from "../../../store/token-view.ts";
import { TokenLink } from "../TokenLink.tsx";
import { sideTitle } from "./SidePicker.tsx";

export function Differences(props: { dataset: Dataset; sides: Record<SideName, Side>; comparison: Comparison }) {
  const { dataset, sides, comparison } = props;
  const { distance, tokensA, tokensB, differences } = comparison;
  const largest = differences[0]?.divergence ?? 0;
  const size = (label: string, side: Side, tokens: number) => {
    const first = side.info === dataset.info ? side.info.shards[side.shards[0] ?? 0] : undefined;
    const detail = sideTitle(side, dataset);
    return { label, value: compact(tokens), detail, ...(first && { onClick: () => showShard(first) }) };
  };
  const share = (title: string, count: "countA" | "countB", tokens: number): Column<TokenDifference> => ({
    title,
    width: "minmax(80px, 1fr)",
    numeric: true,
    cell: (row) => <span title={counted(row[count], "occurrence")}>{finePercent(row[count] / tokens)}</span>,
  });
  return (
    <>
      <Figures
        figures={[
          { label: "Jensen-Shannon distance", value: distance.toFixed(4), detail: "0 is equal, 1 shares no token" },
          size("Tokens in A", sides.a, tokensA),
          size("Tokens in B", sides.b, tokensB),
        ]}
      />
      {largest === 0 ? (
        <Placeholder icon={Equal} title="Every token has the same share on both sides" />
      ) : (
        <Table
          label="Tokens that differ most"
          items={differences}
          identity={comparison}
          onRowClick={findToken}
          columns={[
            { title: "Id", width: "56px", cell: ({ id }) => id },
            { title: "Token", width: "minmax(0, 2fr)", cell: (row) => <TokenLink token={row} occurs /> },
            share("Share of A", "countA", tokensA),
            share("Share of B", "countB", tokensB),
            {
              title: "More common",
              width: "minmax(96px, 1fr)",
              numeric: true,
              cell: ({ countA, countB }) => sideWithMore(countA / tokensA, countB / tokensB),
            },
            {
              title: "Part of the divergence",
              width: "140px",
              numeric: true,
              cell: (row) => percent(row.divergence / distance ** 2),
            },
            {
              title: "Against the top",
              width: "minmax(96px, 1fr)",
              cell: (row) => <Meter share={row.divergence / largest} />,
            },
          ]}
        />
      )}
      <p className="table-foot muted clipped">
        Samples of one source differ by chance too, and small samples differ more.
      </p>
    </>
  );
}
