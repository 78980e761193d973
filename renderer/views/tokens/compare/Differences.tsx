import { Equal } from "lucide-react";
import type { Comparison, TokenDifference } from "../../../../main/contract/index.ts";
import type { Side } from "../../../../main/presentation/table-commands.ts";
import { finePercent, sideIds, sideWithMore } from "../../../../main/presentation/token-wording.ts";
import { compact, counted, percent, visible } from "../../../../main/presentation/wording.ts";
import { Figures } from "../../../components/Figures.tsx";
import { Meter } from "../../../components/Meter.tsx";
import { Placeholder } from "../../../components/Placeholder.tsx";
import { showShard } from "../../../components/ShardLink.tsx";
import { type Column, Table } from "../../../components/Table.tsx";
import { showOccurrences } from "../../../store/comparison.ts";
import type { Dataset } from "../../../store/dataset.ts";
import type { SideName } from "../../../store/place.ts";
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
  const onSide = (row: TokenDifference, name: SideName) =>
    name === "a"
      ? { id: row.idA, count: row.countA, share: row.countA / tokensA }
      : { id: row.idB, count: row.countB, share: row.countB / tokensB };
  const sideWithIt = (row: TokenDifference): SideName => (onSide(row, "a").share >= onSide(row, "b").share ? "a" : "b");
  const follow = (row: TokenDifference, name = sideWithIt(row)): void =>
    void showOccurrences(sides[name], onSide(row, name).id ?? row.id);
  const lead = (name: SideName): string =>
    sides[name].info === dataset.info
      ? `List its occurrences, starting at side ${name.toUpperCase()}`
      : `Open ${visible(sides[name].info.name)} and list its occurrences`;
  const share = (name: SideName): Column<TokenDifference> => ({
    title: `Share of ${name.toUpperCase()}`,
    width: "minmax(80px, 1fr)",
    numeric: true,
    cell(row) {
      const { count, share } = onSide(row, name);
      if (count === 0) return finePercent(0);
      return (
        <button
          type="button"
          className="link"
          title={`${counted(count, "occurrence")}. ${lead(name)}`}
          onClick={() => follow(row, name)}
        >
          {finePercent(share)}
        </button>
      );
    },
  });
  const hasTwoIds = comparison.tokenizers === "different";
  return (
    <>
      <Figures
        figures={[
          { label: "Jensen-Shannon distance", value: distance.toFixed(4), detail: "0 = identical, 1 = no overlap" },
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
          onRowClick={follow}
          columns={[
            {
              title: hasTwoIds ? "Id in A / B" : "Id",
              width: hasTwoIds ? "112px" : "56px",
              cell: (row) => sideIds(comparison, row),
            },
            {
              title: "Token",
              width: "minmax(0, 2fr)",
              cell: (row) => <TokenLink token={row} title={lead(sideWithIt(row))} onClick={() => follow(row)} />,
            },
            share("a"),
            share("b"),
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
              title: "Relative to top row",
              width: "minmax(112px, 1fr)",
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
