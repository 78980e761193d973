import type { ShardInfo } from "../../main/contract/index.ts";
import { visible } from "../../main/presentation/wording.ts";
import { showTensor, showToken, showView } from "../store/navigation.ts";
import { ShardName } from "./ShardName.tsx";

/** A shard with nothing readable leads to the findings, which say why. */
export function showShard(shard: ShardInfo): void {
  if (shard.tokens > 0) showToken(shard.start);
  else if (shard.tensor?.elements) showTensor(shard.path);
  else showView("checks");
}

export function ShardLink({ shard }: { shard: ShardInfo }) {
  return (
    <button type="button" className="link shard-link" aria-label={visible(shard.file)} onClick={() => showShard(shard)}>
      <ShardName file={shard.file} />
    </button>
  );
}
