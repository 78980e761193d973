import { type KeyboardEvent, useEffect, useRef, useState, type WheelEvent } from "react";
import type { Failure, TensorInfo } from "../../../main/contract/index.ts";
import { digitsForRange, valueName } from "../../../main/presentation/reading.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { markLostOnFailure, useDataset } from "../../store/dataset.ts";
import { matrixOf, rowIndex } from "./matrix.ts";
import type { OpenTensor } from "./useTensor.ts";

const ROW_HEIGHT = 24;
const LABEL_WIDTH = 110;
const MAX_CELL_DIGITS = 10;
const FOLDS = [20, 10, 5, 2, 1];

interface Props extends OpenTensor {
  tensor: TensorInfo;
  cellWidth: number;
  /** A position to bring into view and pick out. A new object is a new request. */
  marked: { at: number } | null;
}

/** What is drawn, with the place that it was read from. */
interface ValuePage {
  row: number;
  column: number;
  values: string[][];
}

const clamp = (value: number, max: number): number => Math.max(0, Math.min(max, value));

/** The position is logical, since a page cannot be as tall as a tensor. */
export function Grid({ info, lifetime, shard, tensor, cellWidth, marked }: Props) {
  const frame = useRef<HTMLElement>(null);
  const [room, setRoom] = useState({ rows: 1, columns: 1 });
  const [wanted, setWanted] = useState({ row: 0, column: 0 });
  const [page, setPage] = useState<ValuePage>({ row: 0, column: 0, values: [] });
  const [failure, setFailure] = useState<Failure | null>(null);
  const matrix = matrixOf(tensor.shape, tensor.elements, FOLDS.find((fold) => fold <= room.columns) ?? 1);
  const { columns: stride } = matrix;
  const last = { row: Math.max(0, matrix.rows - room.rows), column: Math.max(0, stride - room.columns) };
  const [row, column] = [Math.floor(clamp(wanted.row, last.row)), Math.floor(clamp(wanted.column, last.column))];
  const count = Math.min(room.columns, stride);

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      const { width = 0, height = 0 } = entry?.contentRect ?? {};
      const times = (length: number, each: number): number => Math.max(1, Math.floor(length / each));
      setRoom({ rows: times(height - ROW_HEIGHT, ROW_HEIGHT), columns: times(width - LABEL_WIDTH, cellWidth) });
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [cellWidth]);

  useEffect(() => {
    if (marked) setWanted({ row: Math.floor(marked.at / stride), column: marked.at % stride });
  }, [marked, stride]);

  useEffect(() => {
    let current = true;
    const params = { dataset: info.id, shard, at: row * stride + column, count, rows: room.rows, stride };
    void call("values", params).then((outcome) => {
      const { dataset } = useDataset.getState();
      if (!current || lifetime.signal.aborted) return;
      if (!outcome.ok && dataset) markLostOnFailure(dataset, outcome.failure);
      setFailure(outcome.ok ? null : outcome.failure);
      setPage({ row, column, values: outcome.ok ? outcome.value : [] });
    });
    return () => {
      current = false;
    };
  }, [info.id, lifetime, shard, row, column, count, room.rows, stride]);

  function scrollBy(rows: number, columns: number): void {
    setWanted((at) => ({
      row: clamp(clamp(at.row, last.row) + rows, last.row),
      column: clamp(clamp(at.column, last.column) + columns, last.column),
    }));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const steps: Record<string, [number, number]> = {
      ArrowDown: [1, 0],
      ArrowUp: [-1, 0],
      ArrowRight: [0, 1],
      ArrowLeft: [0, -1],
      PageDown: [room.rows, 0],
      PageUp: [-room.rows, 0],
      Home: [-matrix.rows, -stride],
      End: [matrix.rows, stride],
    };
    const step = steps[event.key];
    if (step && !event.altKey) scrollBy(...step);
  }

  const onWheel = ({ deltaX, deltaY }: WheelEvent): void => scrollBy(deltaY / ROW_HEIGHT, deltaX / cellWidth);
  const slider = (axis: "row" | "column", value: number) => (
    <input
      type="range"
      className={`${axis}-slider`}
      aria-label={`First ${axis}`}
      hidden={last[axis] === 0}
      max={last[axis]}
      value={value}
      onChange={({ target }) => setWanted({ row, column, [axis]: Number(target.value) })}
    />
  );
  const finite = page.values.flat().map(Number).filter(Number.isFinite);
  const digits = Math.min(MAX_CELL_DIGITS, digitsForRange(Math.min(...finite), Math.max(...finite)));
  const offsets = Array.from({ length: count }, (_, index) => page.column + index);
  return (
    <div className="value-grid">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <section ref={frame} aria-label="Values" tabIndex={0} onKeyDown={onKeyDown} onWheel={onWheel}>
        {failure && <FailureBanner failure={failure} />}
        <table>
          <thead>
            <tr>
              <th scope="col" style={{ minWidth: LABEL_WIDTH }}>
                Index
              </th>
              {offsets.map((offset) => (
                <th key={offset} scope="col" style={{ width: cellWidth }}>
                  {matrix.leading.length === 0 && "+"}
                  {exact(offset)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.values.map((values, index) => {
              const row = page.row + index;
              return (
                <tr key={row}>
                  <th scope="row">{rowIndex(matrix, row).join(", ")}</th>
                  {offsets.map((offset, index) => (
                    <td
                      key={offset}
                      title={values[index]}
                      data-special={/N|I/.test(values[index] ?? "") || undefined}
                      data-marked={row * stride + offset === marked?.at || undefined}
                    >
                      {valueName(values[index] ?? "", digits)}
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </section>
      {slider("row", row)}
      {slider("column", column)}
    </div>
  );
}
