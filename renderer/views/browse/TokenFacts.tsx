import { useEffect, useState } from "react";
import type { TokenFacts as Facts, Piece, TokenWindow } from "../../../main/contract/index.ts";
import { exact, percent, tokenLabel, visible } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import type { Dataset } from "../../store/dataset.ts";
import type { Span } from "../../store/place.ts";
import { find } from "../../store/search.ts";
import { useStatistics } from "../../store/statistics.ts";

const REMARKS: Partial<Record<Piece["kind"], string>> = {
  separator: "Document separator",
  special: "Special token",
  invalid: "Bytes that are not valid UTF-8",
  unknown: "Not in the tokenizer's vocabulary",
};

function useFacts({ info, lifetime }: Dataset, { at, end }: Span) {
  const [known, setKnown] = useState<{ window: TokenWindow; tokens: Facts[] } | null>(null);
  const scanned = useStatistics((state) => state.stats?.tokens);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the counts grow with the scan
  useEffect(() => {
    if (lifetime.signal.aborted) return;
    let live = true;
    const [dataset, count] = [info.id, end - at];
    const each = Array.from({ length: count }, (_, index) => call("token", { dataset, at: at + index }));
    void Promise.all([call("read", { dataset, at, count }), ...each]).then(([window, ...outcomes]) => {
      const tokens = outcomes.flatMap((outcome) => (outcome.ok ? [outcome.value] : []));
      if (live) setKnown(window.ok && tokens.length === count ? { window: window.value, tokens } : null);
    });
    return () => {
      live = false;
    };
  }, [info, lifetime, at, end, scanned]);
  return known;
}

function Frequency({
  facts: { token, countedTokens },
  linked,
  brief,
}: {
  facts: Facts;
  linked: boolean;
  brief: boolean;
}) {
  const count = exact(token.count);
  return (
    <b>
      {linked ? (
        <button
          type="button"
          className="link"
          title="List its occurrences"
          onClick={() => find({ kind: "ids", ids: [token.id] })}
        >
          {count}
        </button>
      ) : (
        count
      )}{" "}
      {!brief && `(${percent(token.count / countedTokens)}) `}
    </b>
  );
}

/** `span` is one token, or the few that spell one character. A tooltip has room for more, but for no links. */
export function TokenFacts({ dataset, span, tooltip = false }: { dataset: Dataset; span: Span; tooltip?: boolean }) {
  const known = useFacts(dataset, span);
  const first = known?.tokens[0];
  if (!known || !first) return null;
  const { tokens } = known;
  const { at, pieces, untrained } = known.window;
  const remark =
    pieces.map(({ kind }) => REMARKS[kind]).find(Boolean) ??
    (tokens.length > 1 && `Split over ${tokens.length} tokens`);
  const text = pieces
    .map(({ kind, text }) => (kind === "invalid" ? `‹${text}›` : kind === "unknown" ? "" : text))
    .join("");
  return (
    <>
      {text !== "" && <bdi className="chip">{tokenLabel(text)}</bdi>}
      <span>
        {tokens.length > 1 ? "ids" : "id"} <b>{tokens.map(({ token }) => token.id).join(", ")}</b>
      </span>
      {untrained && (
        <span>
          loss <b>{untrained.some(([from, end]) => from <= at && at < end) ? "not trained on" : "trained on"}</b>
        </span>
      )}
      {first.token.bytes !== null && (
        <span className="clipped">
          bytes <b>{tokens.map(({ token }) => token.bytes).join(" · ")}</b>
        </span>
      )}
      <span>
        position <b>{exact(at)}</b>
      </span>
      {tooltip && (
        <span>
          file <b>{visible(dataset.info.shards[first.shard]?.file ?? "")}</b>
        </span>
      )}
      <span>
        file offset{" "}
        <b>
          {[
            (tooltip || first.byteOffset === null) && `token ${exact(first.tokenOffset)}`,
            first.byteOffset !== null && `byte ${exact(first.byteOffset)}`,
          ]
            .filter(Boolean)
            .join(", ")}
        </b>
      </span>
      <span>
        frequency{" "}
        <span>
          {first.countedTokens > 0
            ? tokens.map((facts) => (
                <Frequency
                  key={facts.tokenOffset}
                  facts={facts}
                  linked={!tooltip}
                  brief={!tooltip && tokens.length > 1}
                />
              ))
            : "not counted yet"}
          {first.countedTokens > 0 && first.countedTokens < dataset.info.tokens && "so far"}
        </span>
      </span>
      {remark && <p className="clipped">{remark}</p>}
    </>
  );
}
