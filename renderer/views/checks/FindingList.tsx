import { useVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import { useEffect, useRef } from "react";
import type { Finding } from "../../../main/contract/index.ts";
import type { Dataset } from "../../store/dataset.ts";
import { FindingItem } from "./FindingItem.tsx";

/** Where each run's list was left, so that Back returns to the finding that was followed. */
const scrolled = new WeakMap<object, { only: string | null; offset: number; sizes: VirtualItem[] }>();

interface Props {
  dataset: Dataset;
  findings: Finding[];
  /** The code that they are filtered by. */
  only: string | null;
}

export function FindingList({ dataset, findings, only }: Props) {
  const run = dataset.validation ?? dataset.lifetime;
  const left = scrolled.get(run)?.only === only ? scrolled.get(run) : undefined;
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: findings.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 160,
    overscan: 6,
    initialOffset: left?.offset ?? 0,
    initialMeasurementsCache: left?.sizes ?? [],
  });
  useEffect(
    () => () =>
      void scrolled.set(run, { only, offset: virtualizer.scrollOffset ?? 0, sizes: virtualizer.measurementsCache }),
    [run, only, virtualizer],
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section ref={scroller} className="findings" aria-label="Findings" tabIndex={0}>
      <ul style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const finding = findings[index];
          return (
            <li key={index} ref={virtualizer.measureElement} data-index={index} style={{ top: start }}>
              {finding && <FindingItem dataset={dataset} finding={finding} />}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
