import { useCallback, useEffect, useState } from "react";
import type { Failure, Stats, VocabularyPage } from "../../../../main/contract/index.ts";
import type { VocabularyQuery } from "../../../../main/presentation/tables.ts";
import { call } from "../../../client.ts";

const BLOCK = 128;

interface Loaded {
  offset: number;
  page: VocabularyPage;
}

/** The rows around those on screen. The last answer stays up until the next is in, so that nothing flickers. */
export function useVocabulary(dataset: number, lifetime: AbortSignal, query: VocabularyQuery, stats: Stats) {
  const [firstBlock, setFirstBlock] = useState(0);
  const [lastBlock, setLastBlock] = useState(0);
  const [loaded, setLoaded] = useState<Loaded | null>(null);
  const [failure, setFailure] = useState<Failure | null>(null);

  const onVisibleRange = useCallback((first: number, last: number) => {
    setFirstBlock(Math.floor(first / BLOCK));
    setLastBlock(Math.floor(last / BLOCK));
  }, []);

  // biome-ignore lint/correctness/useExhaustiveDependencies: new statistics mean new counts
  useEffect(() => {
    const superseded = new AbortController();
    const signal = AbortSignal.any([lifetime, superseded.signal]);
    const offset = Math.max(0, firstBlock - 1) * BLOCK;
    const options = { ...query, dataset, offset, limit: (lastBlock + 2) * BLOCK - offset };
    // Dragging the scrollbar passes many blocks that nobody will read.
    const timer = setTimeout(async () => {
      if (signal.aborted) return;
      const outcome = await call("vocabulary", options, { signal });
      if (signal.aborted) return;
      setFailure(outcome.ok ? null : outcome.failure);
      if (outcome.ok) setLoaded({ offset, page: outcome.value });
    }, 30);
    return () => {
      clearTimeout(timer);
      superseded.abort();
    };
  }, [dataset, lifetime, query, stats, firstBlock, lastBlock]);

  return { loaded, failure, onVisibleRange };
}
