import { ArrowRight } from "lucide-react";
import { useEffect, useState } from "react";
import type { Finding, Place } from "../../../main/contract/index.ts";
import { tokenPlace } from "../../../main/presentation/check-wording.ts";
import { type Excerpt, readExcerpt } from "../../../main/presentation/excerpt.ts";
import { ShardName } from "../../components/ShardName.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showToken } from "../../store/navigation.ts";
import { tokenReader } from "./reading.ts";

interface Props {
  dataset: Dataset;
  finding: Finding;
  place: Place;
  /** For one of two places. */
  captioned: boolean;
}

/** A list that comes back needs its rows at their full height at once, or it would lose its scroll position. */
const excerpts = new WeakMap<object, Excerpt>();

export function Quotation({ dataset: { info, lifetime }, finding, place, captioned }: Props) {
  const { file, shard, tokenOffset, position } = place;
  const [{ tokens }, key] = [finding, place === finding.other ? place : finding];
  const [excerpt, setExcerpt] = useState(excerpts.get(key) ?? null);
  useEffect(() => {
    let wanted = true;
    const reading = readExcerpt(tokenReader({ info, lifetime }), info.shards, { shard, position }, tokens);
    void reading.then((read) => {
      if (read) excerpts.set(key, read);
      if (wanted) setExcerpt(read);
    });
    return () => {
      wanted = false;
    };
  }, [info, lifetime, shard, position, tokens, key]);

  return (
    <figure>
      {captioned && (
        <figcaption>
          <span className="clipped muted">
            <ShardName file={file} />
          </span>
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
