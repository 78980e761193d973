import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef } from "react";

const ROW_HEIGHT = 28;

export interface Column<T> {
  title: string;
  /** A CSS grid track. */
  width: string;
  numeric?: boolean;
  cell(item: T, index: number): ReactNode;
}

/** Draws only the rows on show, so its length does not matter. */
export function Table<T>({ label, items, columns }: { label: string; items: readonly T[]; columns: Column<T>[] }) {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    overscan: 8,
  });
  const gridTemplateColumns = columns.map(({ width }) => width).join(" ");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section ref={scroller} className="table" aria-label={label} tabIndex={0}>
      <table aria-label={label} aria-rowcount={items.length + 1} style={{ height: virtualizer.getTotalSize() }}>
        <thead>
          <tr aria-rowindex={1} style={{ gridTemplateColumns }}>
            {columns.map(({ title, numeric }) => (
              <th key={title} scope="col" data-numeric={numeric}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {virtualizer.getVirtualItems().map(({ index, start }) => (
            <tr key={index} aria-rowindex={index + 2} style={{ gridTemplateColumns, top: start }}>
              {columns.map(({ title, numeric, cell }) => (
                <td key={title} data-numeric={numeric}>
                  {cell(items[index] as T, index)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
