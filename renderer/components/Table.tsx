import "./table-controls.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp } from "lucide-react";
import { type MouseEvent, type ReactNode, useEffect, useRef } from "react";
import { useKeptScroll } from "./useKeptScroll.ts";

const ROW_HEIGHT = 28;

export interface Column<T> {
  title: string;
  /** A CSS grid track. */
  width: string;
  numeric?: boolean;
  /** What the table's `order` calls this column, if it can be sorted. */
  sortKey?: string;
  cell(item: T, index: number): ReactNode;
}

export interface Order {
  key: string;
  descending: boolean;
}

interface Props<T> {
  label: string;
  /** An array, or a list whose rows arrive later. */
  items: { length: number; at(index: number): T | undefined };
  columns: Column<T>[];
  /** Identifies these rows in this order. The scroll position is saved under it. */
  identity?: object;
  /** The caller does the sorting. */
  order?: Order;
  onOrder?: (order: Order) => void;
  /** A larger target for the pointer. A control in the row should do the same for the keyboard. */
  onRowClick?: (item: T) => void;
  /** Told the first and the last row that are drawn. */
  onVisibleRange?: (first: number, last: number) => void;
}

function Heading<T>({ column, order, onOrder }: { column: Column<T> } & Pick<Props<T>, "order" | "onOrder">) {
  const { title, numeric, sortKey: key } = column;
  const current = order?.key === key ? order : undefined;
  const Arrow = current?.descending ? ArrowDown : ArrowUp;
  return (
    <th scope="col" data-numeric={numeric} aria-sort={current && (current.descending ? "descending" : "ascending")}>
      {key === undefined ? (
        title
      ) : (
        <button type="button" onClick={() => onOrder?.({ key, descending: current ? !current.descending : !!numeric })}>
          {title}
          {current && <Arrow />}
        </button>
      )}
    </th>
  );
}

/** Draws only the rows on screen, so its length does not matter. */
export function Table<T>({ label, items, columns, identity, order, onOrder, onRowClick, onVisibleRange }: Props<T>) {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: ROW_HEIGHT,
    overscan: 8,
  });
  useKeptScroll(scroller, identity);
  const rows = virtualizer.getVirtualItems();
  const [first, last] = [rows[0]?.index ?? 0, rows.at(-1)?.index ?? 0];
  useEffect(() => onVisibleRange?.(first, last), [first, last, onVisibleRange]);

  const gridTemplateColumns = columns.map(({ width }) => width).join(" ");
  const click = (item: T | undefined, { target }: MouseEvent): void => {
    if (item !== undefined && !(target as Element).closest("button, input")) onRowClick?.(item);
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section ref={scroller} className="table" aria-label={label} tabIndex={0}>
      <table aria-label={label} aria-rowcount={items.length + 1} style={{ height: virtualizer.getTotalSize() }}>
        <thead>
          <tr aria-rowindex={1} style={{ gridTemplateColumns }}>
            {columns.map((column) => (
              <Heading key={column.title} column={column} order={order} onOrder={(next) => onOrder?.(next)} />
            ))}
          </tr>
        </thead>
        <tbody data-clickable={onRowClick && true}>
          {rows.map(({ index, start }) => {
            const item = items.at(index);
            return (
              <tr
                key={index}
                aria-rowindex={index + 2}
                style={{ gridTemplateColumns, top: start }}
                onClick={(event) => click(item, event)}
              >
                {columns.map(({ title, numeric, cell }) => (
                  <td key={title} data-numeric={numeric}>
                    {item !== undefined && cell(item, index)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}
