import { useMemo } from "react";
import { byteSize, exact } from "../../../main/contract/wording.ts";
import { ShardLink } from "../../components/ShardLink.tsx";
import { StatusLabel } from "../../components/StatusIcon.tsx";
import { Table } from "../../components/Table.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { standingsOf } from "../../store/verdicts.ts";

export function ShardTable({ dataset: { info, validation } }: { dataset: Dataset }) {
  const standings = useMemo(() => standingsOf({ info, validation }), [info, validation]);
  const statsOf = (index: number) => (info.shards[index]?.tokens ? validation?.stats.shards[index] : undefined);
  return (
    <Table
      label="Shard table"
      items={info.shards}
      columns={[
        { title: "Shard", width: "minmax(120px, 3fr)", cell: (shard) => <ShardLink shard={shard} /> },
        {
          title: "Verdict",
          width: "minmax(100px, 1fr)",
          cell: (_, index) => <StatusLabel status={standings[index] ?? "unchecked"} />,
        },
        { title: "Split", width: "36px", cell: ({ split }) => split ?? "–" },
        { title: "Tokens", width: "minmax(92px, 1fr)", numeric: true, cell: ({ tokens }) => exact(tokens) },
        {
          title: "Documents",
          width: "minmax(72px, 1fr)",
          numeric: true,
          cell: (_, index) => {
            const documents = statsOf(index)?.documents ?? null;
            return documents === null ? "–" : exact(documents);
          },
        },
        {
          title: "Entropy, bits",
          width: "minmax(76px, 1fr)",
          numeric: true,
          cell: (_, index) => statsOf(index)?.entropyBits.toFixed(2) ?? "–",
        },
        { title: "Size", width: "minmax(56px, 1fr)", numeric: true, cell: ({ bytes }) => byteSize(bytes) },
      ]}
    />
  );
}
