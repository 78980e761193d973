// What `show` and `stats` print of a tensor's raw values, rather than its tokens.
import type { DatasetInfo, ShardInfo, TensorStats } from "../contract/index.ts";
import { digitsToTellApart, elementsOf, rangeNames, shapeName, valueName } from "../presentation/reading.ts";
import { exact } from "../presentation/wording.ts";
import { barRows } from "./distributions.ts";
import type { Session } from "./session.ts";
import { oneLine, style, table } from "./terminal.ts";

const MAX_VALUES_PER_CALL = 65_536;
const MAX_COLUMNS = 8;

export interface Measured extends TensorStats, Pick<ShardInfo, "file" | "dtype"> {
  shape: number[];
  tensor: string | null;
}

/** Positions count over the whole set, as those of tokens do. */
export async function readValues(session: Session, dataset: DatasetInfo, from: number, to: number): Promise<string[]> {
  const parts: string[][] = [];
  let start = 0;
  for (const [shard, info] of dataset.shards.entries()) {
    const end = Math.min(to - start, elementsOf(info));
    for (let at = Math.max(0, from - start); at < end; at += MAX_VALUES_PER_CALL) {
      const count = Math.min(end - at, MAX_VALUES_PER_CALL);
      parts.push(...(await session.call("values", { dataset: dataset.id, shard, at, count, rows: 1, stride: 0 })));
    }
    start += elementsOf(info);
  }
  return parts.flat();
}

/** What a JSON number cannot hold stays text: NaN, the infinities, and integers beyond 2^53. */
export function jsonValue(text: string): number | string {
  return /[.e]/.test(text) || Number.isSafeInteger(Number(text)) ? Number(text) : text;
}

/** Each line starts with its position, and no line runs over the end of a row of the tensor. */
export function valueGrid({ shards }: DatasetInfo, at: number, values: string[]): string[] {
  const shape = shards.length === 1 ? (shards[0]?.tensor?.shape ?? []) : [];
  const rowLength = shape.length > 1 ? (shape.at(-1) ?? 1) : MAX_COLUMNS;
  const lines: string[][] = [];
  for (const [index, value] of values.entries()) {
    if (index === 0 || ((at + index) % rowLength) % MAX_COLUMNS === 0) lines.push([`${exact(at + index)}:`]);
    lines.at(-1)?.push(valueName(value));
  }
  return table("r".repeat(MAX_COLUMNS + 1), lines);
}

export async function measureTensors(session: Session, { id, shards }: DatasetInfo): Promise<Measured[]> {
  const measured: Measured[] = [];
  for (const [shard, { file, dtype, tensor }] of shards.entries()) {
    if (!tensor || dtype === null) continue;
    const stats = await session.call("measure", { dataset: id, shard });
    measured.push({ file, dtype, shape: tensor.shape, tensor: tensor.name, ...stats });
  }
  return measured;
}

export function tensorJson({ exactRange, ...measured }: Measured): object {
  return { ...measured, ...(exactRange && { min: jsonValue(exactRange[0]), max: jsonValue(exactRange[1]) }) };
}

export function describeTensor(measured: Measured, withHistogram: boolean): string[] {
  const { file, tensor, dtype, shape, mean, histogram } = measured;
  const [min = "none is finite", max = min] = rangeNames(measured) ?? [];
  const bins = histogram.map(({ from, to, count }) => ({ first: from, last: to, count }));
  const digits = digitsToTellApart(
    bins.flatMap(({ first, last }) => [first, last]),
    4,
  );
  const range = (from: number, to: number): string => `${valueName(from, digits)} to ${valueName(to, digits)}`;
  return [
    style("bold", oneLine(tensor === null ? file : `${file}: ${tensor}`)),
    ...table("ll", [
      ["Shape", `${shapeName(shape)}, ${dtype}`],
      ["Minimum", min],
      ["Maximum", max],
      ["Mean", mean === null ? min : valueName(mean, Math.max(6, digits))],
      ["NaN", exact(measured.nanCount)],
      ["Infinite", exact(measured.infinityCount)],
    ]),
    ...(withHistogram && bins.length > 0 ? ["", ...table("rrl", [["values", "count"], ...barRows(bins, range)])] : []),
  ];
}
