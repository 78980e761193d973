import type { MouseEvent } from "react";
import type { DatasetInfo, MixedSource } from "../../../main/contract/index.ts";
import { epochsText, trainTokens, validationShards } from "../../../main/presentation/mixing.ts";
import { exact, percent, visible } from "../../../main/presentation/wording.ts";
import { showShard } from "../../components/ShardLink.tsx";
import { showDocuments } from "../../store/document-list.ts";
import { showToken } from "../../store/navigation.ts";

/** Red and amber are kept for findings. */
const HUES = [260, 150, 305, 205, 120, 335, 230, 175];
const colour = (index: number): string => `oklch(${index % 16 < 8 ? 0.68 : 0.5} 0.11 ${HUES[index % HUES.length]})`;
const sum = (counts: number[]): number => counts.reduce((all, count) => all + count, 0);

function SharesAlongStream({
  stretches,
  sources,
  start,
}: {
  stretches: number[][];
  sources: MixedSource[];
  start: number;
}) {
  const train = trainTokens(sources);
  function show({ clientX, currentTarget }: MouseEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    showToken(start + Math.max(0, Math.min(train - 1, Math.floor(((clientX - left) / width) * train))));
  }
  let end = 0;
  return (
    <figure className="mix-stream">
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: Go to does the same for the keyboard */}
      <svg role="img" aria-label="Shares along the set" viewBox="0 0 1 1" preserveAspectRatio="none" onClick={show}>
        {stretches.map((tokens) => {
          const [at, total] = [end, sum(tokens)];
          end += total;
          const shares = sources.map(({ name }, index) => `${visible(name)} ${percent((tokens[index] ?? 0) / total)}`);
          return (
            <g key={at}>
              <title>{`From token ${exact(start + at)}: ${shares.join(", ")}`}</title>
              {sources.map(({ name }, index) => (
                <rect
                  key={name}
                  x={at / train}
                  width={total / train}
                  y={sum(tokens.slice(0, index)) / total}
                  height={(tokens[index] ?? 0) / total}
                  fill={colour(index)}
                />
              ))}
            </g>
          );
        })}
      </svg>
      <figcaption className="muted">Shares of tokens along train, from its start to its end</figcaption>
    </figure>
  );
}

/** A set that was made from a mix has its record too, but other figures, so they are not shown. */
export function MixReport({ info }: { info: DatasetInfo }) {
  const { sources = [], stretches = [], seed } = info.mix ?? {};
  const [train, val] = [trainTokens(sources), sum(sources.map(({ valTokens }) => valTokens))];
  if (!info.mix || info.tokens !== train + val) return null;
  const validation = validationShards(sources, info.shards);
  return (
    <section className="mix-report" aria-label="Mix">
      <table>
        <thead>
          <tr className="muted">
            {[`Mixed with seed ${seed}`, "Asked", "Share", "Tokens", "Epochs", "Validation"].map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sources.map(({ name, path, weight, tokens, epochs, valTokens }, index) => {
            const [shard] = validation[index] ?? [];
            return (
              <tr key={name}>
                <th scope="row">
                  <span className="actions">
                    <span className="source-colour" style={{ background: colour(index) }} />
                    <button
                      type="button"
                      className="link"
                      title={visible(path)}
                      onClick={() => showDocuments({ source: name })}
                    >
                      <bdi className="clipped">{visible(name)}</bdi>
                    </button>
                  </span>
                </th>
                <td>{percent(weight)}</td>
                <td className="strong">{percent(tokens / train)}</td>
                <td>{exact(tokens)}</td>
                <td>{epochsText(epochs)}</td>
                <td>
                  {shard ? (
                    <button type="button" className="link" title={visible(shard.file)} onClick={() => showShard(shard)}>
                      {exact(valTokens)}
                    </button>
                  ) : (
                    exact(valTokens)
                  )}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <SharesAlongStream stretches={stretches} sources={sources} start={val} />
    </section>
  );
}
