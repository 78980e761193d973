import { counted, exact, percent } from "../../../main/presentation/wording.ts";
import { CopyButton } from "../../components/CopyButton.tsx";
import { ShardName } from "../../components/ShardName.tsx";
import { copyDocument, copySelection } from "../../store/clipboard.ts";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { spanOf } from "../../store/place.ts";
import { shardAt } from "../../store/positions.ts";
import { Reads } from "./Reads.tsx";
import type { Viewport } from "./reader.ts";
import { Source } from "./Source.tsx";
import { TokenFacts } from "./TokenFacts.tsx";

/** What is selected, and below it what is on screen. */
export function Inspector({ dataset, frame }: { dataset: Dataset; frame: Viewport | null }) {
  const { shards, tokens, tokenizer, separator, indexed } = dataset.info;
  const selection = useNavigation((state) => state.selection);
  const shard = useNavigation(({ focus }) => shards[shardAt(shards, focus)]);

  function selected() {
    if (!selection) return "Click a token or drag over several. ← → step from token to token, and with Shift select.";
    if (selection.anchor.at === selection.head.at) return <TokenFacts dataset={dataset} span={selection.head} />;
    const { at, end } = spanOf(selection);
    return (
      <>
        <b>{counted(end - at, "token")} selected</b>
        <span>
          positions <b>{exact(at)}</b> – <b>{exact(end - 1)}</b>
        </span>
      </>
    );
  }

  return (
    <div className="inspector">
      <div role="status" aria-label="Selected token">
        {selected()}
      </div>
      <div>
        {shard && <ShardName file={shard.file} />}
        {frame && (
          <span className="clipped" data-testid="range">
            tokens {exact(frame.at)} – {exact(frame.end - 1)} of {exact(tokens)} · {percent(frame.share)}
          </span>
        )}
        <span className="tool-group push">
          {selection && tokenizer && (
            <CopyButton quiet label="Copy text" subject="text" onCopy={() => copySelection("text")} />
          )}
          {selection && <CopyButton quiet label="Copy ids" subject="ids" onCopy={() => copySelection("ids")} />}
          {(separator !== null || indexed) && (
            <CopyButton quiet label="Copy document" subject="document" onCopy={copyDocument} />
          )}
          <Source dataset={dataset} />
          {(separator !== null || indexed) && <Reads dataset={dataset} />}
        </span>
      </div>
    </div>
  );
}
