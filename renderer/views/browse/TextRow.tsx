import { memo } from "react";
import { exact, visible } from "../../../main/presentation/wording.ts";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import { isDamaged } from "../../tokens/cells.ts";
import { TokenSpan } from "../../tokens/TokenSpan.tsx";
import type { Row } from "./rows.ts";

interface Props {
  row: Row;
  /** The selection, cut to this row, so that a change elsewhere does not redraw it. */
  selectedAt: number;
  selectedEnd: number;
  hits: ReadonlySet<number>;
  whitespace: boolean;
  /** The file that begins in this row. */
  shard: string | null;
}

export const TextRow = memo(function TextRow({ row, selectedAt, selectedEnd, hits, whitespace, shard }: Props) {
  const separator = row.cells[0]?.kind === "separator";
  const unknown = row.cells.some(({ kind }) => kind === "unknown");
  return (
    <div
      className="text-row"
      data-separator={separator || undefined}
      data-opens={row.cells[0]?.opens || undefined}
      data-shard-start={shard !== null || undefined}
    >
      <span className="gutter">
        {row.cells.some(isDamaged) && <StatusIcon status={unknown ? "error" : "warning"} />}
        <span className="position">{exact(row.at)}</span>
      </span>
      <span className="line" dir={row.rightToLeft ? "rtl" : "ltr"}>
        {row.cells.map((cell, index) => (
          <TokenSpan
            // biome-ignore lint/suspicious/noArrayIndexKey: a row's cells never change, and several may share a position
            key={index}
            cell={cell}
            marked={cell.at < selectedEnd && cell.at + cell.ids.length > selectedAt}
            hit={cell.ids.some((_, part) => hits.has(cell.at + part))}
            whitespace={whitespace}
          />
        ))}
      </span>
      {separator && <span className="rule">{shard !== null && <bdi>{visible(shard)}</bdi>}</span>}
    </div>
  );
});
