import type { ShardInfo } from "../../main/contract/index.ts";
import { visible } from "../../main/presentation/wording.ts";
import { useDataset } from "../store/dataset.ts";
import { nameDivider } from "./name-parts.ts";

const NO_SHARDS: ShardInfo[] = [];
const dividers = new WeakMap<ShardInfo[], ReturnType<typeof nameDivider>>();

/** Cutting a short one would save no more room than the ellipsis takes. */
const MIN_CUT_CHARACTERS = 5;

function part(kind: "shared" | "distinct", text = "") {
  return text && <span data-part={text.length < MIN_CUT_CHARACTERS ? undefined : kind}>{text}</span>;
}

/** A file of the open dataset, or of the set that `among` is. */
export function ShardName({ file, among }: { file: string; among?: ShardInfo[] }) {
  const shards = useDataset(({ dataset }) => among ?? dataset?.info.shards ?? NO_SHARDS);
  const divide = dividers.get(shards) ?? nameDivider(shards.map(({ file }) => file));
  dividers.set(shards, divide);
  const [sharedStart, distinct, distinctEnd, sharedEnd] = divide(file).map(visible);
  return (
    <bdi className="shard-name" title={visible(file)}>
      {part("shared", sharedStart)}
      {part("distinct", distinct)}
      <span>{distinctEnd}</span>
      {part("shared", sharedEnd)}
    </bdi>
  );
}
