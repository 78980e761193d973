import { useEffect, useState } from "react";
import type { Outcome } from "../../../main/contract/index.ts";
import { call } from "../../client.ts";
import type { Dataset } from "../../store/dataset.ts";

/** What the engine is asked about: one shard of an open dataset. */
export interface OpenTensor extends Pick<Dataset, "info" | "lifetime"> {
  shard: number;
}

/**
 * A dataset has one tensor of each file. Any other is opened beside it, because the other files of a checkpoint lack
 * that name. Null while it opens.
 */
export function useTensor({ info, lifetime }: Dataset, shard: number, name: string | null): Outcome<OpenTensor> | null {
  const { path, tensor } = info.shards[shard] ?? {};
  const other = name === tensor?.name ? null : name;
  const [opened, setOpened] = useState<{ name: string; outcome: Outcome<OpenTensor> } | null>(null);

  useEffect(() => {
    if (other === null || path === undefined) return;
    const own = new AbortController();
    const signal = AbortSignal.any([own.signal, lifetime.signal]);
    const options = {
      paths: [path],
      readAs: { tensor: other },
      tokenizer: null,
      separator: null,
      threads: null,
      cache: false,
    };
    const opening = call("open", options, { signal });
    void opening.then((outcome) => {
      if (signal.aborted) return;
      setOpened({
        name: other,
        outcome: outcome.ok ? { ok: true, value: { info: outcome.value, lifetime: own, shard: 0 } } : outcome,
      });
    });
    // A restarted engine gives out the same ids, so it is closed as soon as its dataset ends.
    signal.addEventListener("abort", () => {
      own.abort();
      void opening.then((outcome) => outcome.ok && void call("close", { dataset: outcome.value.id }));
    });
    return () => {
      own.abort();
      setOpened(null);
    };
  }, [path, other, lifetime]);

  if (other === null) return { ok: true, value: { info, lifetime, shard } };
  return opened?.name === other ? opened.outcome : null;
}
