import { ArrowRight } from "lucide-react";
import { useEffect, useState } from "react";
import type { Place } from "../../../main/contract/index.ts";
import { tokenPlace } from "../../../main/presentation/check-wording.ts";
import { type Excerpt, readExcerpt } from "../../../main/presentation/excerpt.ts";
import { visible } from "../../../main/presentation/wording.ts";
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
  const { file, shard, tokenOffset, position } = place;
  const [excerpt, setExcerpt] = useState<Excerpt | null>(null);
  useEffect(() => {
    let wanted = true;
    const reading = readExcerpt(tokenReader({ info, lifetime }), info.shards, { shard, position }, tokens);
    void reading.then((read) => wanted && setExcerpt(read));
    return () => {
      wanted = false;
    };
  }, [info, lifetime, shard, position, tokens]);

  return (
    <figure>
      {captioned && (
        <figcaption>
          <bdi className="clipped muted">{visible(file)}</bdi>
          <button type="button" className="link" onClick={() => showToken(position, tokens ?? 1)}>
            Show {tokenPlace(tokenOffset, position)}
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
