import { ArrowRight } from "lucide-react";
import type { Finding, ShardInfo } from "../../../main/contract/index.ts";
import { exact, visible } from "../../../main/contract/wording.ts";
import { windowHint } from "../../components/hint.ts";
import { StatusIcon } from "../../components/StatusIcon.tsx";
import { showToken } from "../../store/navigation.ts";
import { findingPosition } from "../../store/positions.ts";

export function FindingItem({ finding, shards }: { finding: Finding; shards: ShardInfo[] }) {
  const { severity, code, file, tokenOffset, message, hint } = finding;
  const at = findingPosition(shards, finding);
  const start = shards[finding.shard ?? -1]?.start ?? 0;
  return (
    <article className="finding" aria-label={code}>
      <StatusIcon status={severity} />
      <header>
        <code className="strong">{code}</code>
        {file !== null && <bdi className="clipped muted">{visible(file)}</bdi>}
        {at !== null && (
          <button type="button" className="link push" onClick={() => showToken(at)}>
            {tokenOffset === null ? "Show shard" : `Show token ${exact(at - start)}`}
            <ArrowRight />
          </button>
        )}
      </header>
      <p>{visible(message)}</p>
      <p className="muted">{windowHint(hint)}</p>
    </article>
  );
}
