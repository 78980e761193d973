import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef } from "react";
import type { Finding } from "../../../main/contract/index.ts";
import type { Dataset } from "../../store/dataset.ts";
import { FindingItem } from "./FindingItem.tsx";

export function FindingList({ dataset, findings }: { dataset: Dataset; findings: Finding[] }) {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: findings.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 160,
    overscan: 6,
  });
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
