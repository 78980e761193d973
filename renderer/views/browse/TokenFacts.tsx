import type { ShardInfo } from "../../../main/contract/index.ts";
import { exact, tokenLabel, visible } from "../../../main/contract/wording.ts";
import { shardAt } from "../../store/positions.ts";
import { type Cell, isDamaged } from "../../tokens/cells.ts";

const REMARKS: Partial<Record<Cell["kind"], string>> = {
  separator: "Document separator",
  special: "Special token",
  invalid: "Bytes that are not valid UTF-8",
  unknown: "Not in the tokenizer's vocabulary",
};

/** `cells` are all the parts of one token. */
export function TokenFacts({ cells, shards }: { cells: Cell[]; shards: ShardInfo[] }) {
  const [cell] = cells;
  if (!cell) return null;
  const ids = cells.reduce((most, part) => (part.ids.length > most.length ? part.ids : most), cell.ids);
  const shard = shards[shardAt(shards, cell.at)];
  const remark =
    cells.map(({ kind }) => REMARKS[kind]).find(Boolean) ?? (ids.length > 1 && `Split over ${ids.length} tokens`);
  const text = cells
    .map((part) => (isDamaged(part) ? part.text : tokenLabel(part.text + (part.newline ? "\n" : ""))))
    .join("");
  return (
    <>
      {cell.kind !== "id" && <bdi className="chip">{text}</bdi>}
      <span>
        {ids.length > 1 ? "ids" : "id"} <b>{ids.join(", ")}</b>
      </span>
      <span>
        position <b>{exact(cell.at)}</b>
      </span>
      {shard && (
        <span className="clipped">
          token <b>{exact(cell.at - shard.start)}</b> of <bdi>{visible(shard.file)}</bdi>
        </span>
      )}
      {remark && <span>{remark}</span>}
    </>
  );
}
