import { ArrowRight } from "lucide-react";
import { useEffect, useState } from "react";
import type { Place } from "../../../main/contract/index.ts";
import { type Excerpt, readExcerpt } from "../../../main/presentation/excerpt.ts";
import { exact, visible } from "../../../main/presentation/wording.ts";
import type { Dataset } from "../../store/dataset.ts";
import { showToken } from "../../store/navigation.ts";
import { tokenReader } from "./reading.ts";

interface Props {
  dataset: Dataset;
  place: Place;
  tokens: number | null;
  /** For one of two places. */
  captioned: boolean;
}

export function Quotation({ dataset: { info, lifetime }, place, tokens, captioned }: Props) {
  const { file, shard, tokenOffset } = place;
  const [excerpt, setExcerpt] = useState<Excerpt | null>(null);
  useEffect(() => {
    let wanted = true;
    const reading = readExcerpt(tokenReader({ info, lifetime }), info.shards, { file, shard, tokenOffset }, tokens);
    void reading.then((read) => wanted && setExcerpt(read));
    return () => {
      wanted = false;
    };
  }, [info, lifetime, file, shard, tokenOffset, tokens]);

  const at = (info.shards[shard]?.start ?? 0) + tokenOffset;
  return (
    <figure>
      {captioned && (
        <figcaption>
          <bdi className="clipped muted">{visible(file)}</bdi>
          <button type="button" className="link" onClick={() => showToken(at, tokens ?? 1)}>
            Show token {exact(tokenOffset)}
            <ArrowRight />
          </button>
        </figcaption>
      )}
      <blockquote>
        {excerpt?.before}
        <mark>{excerpt?.spot}</mark>
        {excerpt?.after}
      </blockquote>
    </figure>
  );
}
