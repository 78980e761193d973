import { type RefObject, useMemo, useRef } from "react";
import { call } from "../../client.ts";
import { type Dataset, markLostOnFailure } from "../../store/dataset.ts";
import { setVisibleSpan, useNavigation } from "../../store/navigation.ts";
import { toCells, toIdCells } from "../../tokens/cells.ts";
import { type RowSource, useRows } from "./useRows.ts";

/** The rows of a dataset. */
export function useReader(dataset: Dataset, column: RefObject<HTMLElement | null>, asIds: boolean) {
  const { info, lifetime } = dataset;
  const latest = useRef(dataset);
  latest.current = dataset;
  const source = useMemo((): RowSource => {
    const digits = String((info.tokenizer?.vocabSize ?? (info.dtype === "uint16" ? 2 ** 16 : 2 ** 18)) - 1).length;
    return {
      length: info.tokens,
      signal: lifetime.signal,
      start: () => useNavigation.getState().jump?.at ?? useNavigation.getState().top,
      async read(at, count) {
        const outcome = await call("read", { dataset: info.id, at, count });
        if (!outcome.ok) return outcome;
        return { ok: true, value: asIds ? toIdCells(outcome.value, info.separator, digits) : toCells(outcome.value) };
      },
      onVisibleRange: setVisibleSpan,
      onFailure: (failure) => markLostOnFailure(latest.current, failure),
    };
  }, [info, lifetime, asIds]);
  return useRows(source, column);
}
