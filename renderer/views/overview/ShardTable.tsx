import { useMemo } from "react";
import type { ShardInfo } from "../../../main/contract/index.ts";
import { datasetCommand } from "../../../main/presentation/command.ts";
import { byteSize, exact } from "../../../main/presentation/wording.ts";
import { ShardLink, showShard } from "../../components/ShardLink.tsx";
import { StatusLabel } from "../../components/StatusIcon.tsx";
import { type Column, Table } from "../../components/Table.tsx";
import { TableMenu } from "../../components/TableMenu.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { useStatistics } from "../../store/statistics.ts";
import { type CheckStatus, shardStatuses } from "../../store/verdicts.ts";

interface ShardRow {
  shard: ShardInfo;
  index: number;
  verdict: CheckStatus;
  documents: number | null;
  entropyBits: number | null;
}

const SEVERITY_ORDER: CheckStatus[] = ["error", "warning", "unchecked", "unverified", "ok"];

/** Shards that tie stay in the order of the stream. Unknown values sort lowest. */
const SORT_VALUES: Record<string, (row: ShardRow) => number> = {
  stream: ({ index }) => index,
  verdict: ({ verdict }) => SEVERITY_ORDER.indexOf(verdict),
  split: ({ shard }) => [null, "train", "val"].indexOf(shard.split),
  tokens: ({ shard }) => shard.tokens,
  documents: ({ documents }) => documents ?? -1,
  entropy: ({ entropyBits }) => entropyBits ?? -1,
  size: ({ shard }) => shard.bytes,
};

function figure(title: string, sortKey: string, minWidth: number, cell: (row: ShardRow) => string): Column<ShardRow> {
  return { title, sortKey, width: `minmax(${minWidth}px, 1fr)`, numeric: true, cell };
}

const COLUMNS: Column<ShardRow>[] = [
  { title: "Shard", sortKey: "stream", width: "minmax(120px, 3fr)", cell: ({ shard }) => <ShardLink shard={shard} /> },
  {
    title: "Verdict",
    sortKey: "verdict",
    width: "minmax(100px, 1fr)",
    cell: (row) => <StatusLabel status={row.verdict} />,
  },
  { title: "Split", sortKey: "split", width: "44px", cell: ({ shard }) => shard.split ?? "–" },
  figure("Tokens", "tokens", 92, ({ shard }) => exact(shard.tokens)),
  figure("Documents", "documents", 84, ({ documents }) => (documents === null ? "–" : exact(documents))),
  figure("Entropy, bits", "entropy", 90, ({ entropyBits }) => entropyBits?.toFixed(2) ?? "–"),
  figure("Size", "size", 56, ({ shard }) => byteSize(shard.bytes)),
];

function tableOf(rows: ShardRow[]) {
  return {
    columns: ["file", "verdict", "split", "tokens", "documents", "entropyBits", "bytes"],
    rows: rows.map(({ shard: { file, split, tokens, bytes }, verdict, documents, entropyBits }) => {
      return { file, verdict, split, tokens, documents, entropyBits, bytes };
    }),
  };
}

export function ShardTable({ dataset: { info, source, validation, outdated } }: { dataset: Dataset }) {
  const measured = useStatistics(({ stats }) => stats?.shards);
  const order = useNavigation((state) => state.shardOrder);
  const rows = useMemo(() => {
    const statuses = shardStatuses({ info, validation, outdated });
    const value = SORT_VALUES[order.key] ?? (() => 0);
    const rowOf = (shard: ShardInfo, index: number): ShardRow => {
      const { documents = null, entropyBits = null } = measured?.[index] ?? {};
      return { shard, index, verdict: statuses[index] ?? "unchecked", documents, entropyBits };
    };
    return info.shards.map(rowOf).sort((a, b) => (value(a) - value(b)) * (order.descending ? -1 : 1));
  }, [info, validation, outdated, measured, order]);
  return (
    <>
      <div className="toolbar">
        <h2>Shards</h2>
        <span className="push" />
        <TableMenu
          name={`${info.name}-shards`}
          getTable={() => tableOf(rows)}
          command={() => datasetCommand("stats", source, ["--json"])}
        />
      </div>
      <Table
        label="Shard table"
        items={rows}
        columns={COLUMNS}
        identity={order}
        order={order}
        onOrder={(shardOrder) => useNavigation.setState({ shardOrder })}
        onRowClick={({ shard }) => showShard(shard)}
      />
    </>
  );
}
