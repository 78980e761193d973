// The choices of how files are read, converted and replayed, as both the window and the command line offer them.
import { SHARD_FORMAT_FACTS } from "../contract/generated.ts";
import type {
  DatasetInfo,
  Dtype,
  LoaderStats,
  Preset,
  ReadAs,
  ReadPattern,
  ShardFormat,
  ShardInfo,
  Strategy,
  TensorStats,
} from "../contract/index.ts";
import { parseCount } from "./count.ts";
import { exact } from "./wording.ts";

/** These tell any two doubles apart. */
const MAX_DIGITS = 17;

export const DTYPES: Dtype[] = [
  "uint8",
  "uint16",
  "uint32",
  "uint64",
  "int8",
  "int16",
  "int32",
  "int64",
  "float16",
  "bfloat16",
  "float32",
  "float64",
  "float8_e4m3fn",
  "float8_e5m2",
  "float8_e4m3fnuz",
  "float8_e5m2fnuz",
  "float8_e8m0fnu",
];
export const INTEGER_DTYPES = DTYPES.filter((dtype) => !holdsFloats({ dtype }));
export const SHARD_FORMATS = Object.keys(SHARD_FORMAT_FACTS) as ShardFormat[];
export const STRATEGIES: Strategy[] = ["none", "sequential", "random", "adaptive"];
export const READ_PATTERNS: ReadPattern[] = ["sequential", "strided", "random"];
export const PRESETS: Preset[] = ["default", "fast", "low-memory"];

export function holdsFloats({ dtype }: Pick<DatasetInfo, "dtype">): boolean {
  return dtype?.includes("float") ?? false;
}

export function elementsOf({ tensor, tokens }: ShardInfo): number {
  return tensor?.elements ?? tokens;
}

export function elementsIn({ shards }: Pick<DatasetInfo, "shards">): number {
  return shards.reduce((sum, shard) => sum + elementsOf(shard), 0);
}

/** Whether the format has no header with an element type, so that the user may choose one. */
export function takesDtype({ format }: Pick<DatasetInfo, "format">): boolean {
  return format !== null && SHARD_FORMAT_FACTS[format].takesDtype;
}

/** Takes "2,3", "2x3", "(2, 3)" and "1M, 768". */
export function parseShape(text: string): number[] | null {
  const list = text.replace(/^\s*[([]|,?\s*[)\]]\s*$/g, "");
  // A comma separates lengths, unless a zero after it shows that it groups digits, as in "1,000,000".
  const groupsDigits = (part: string): boolean => /,0\d/.test(part) && parseCount(part) !== null;
  const words = list.split(/[x×]/).flatMap((part) => (groupsDigits(part) ? [part] : part.split(",")));
  const lengths = words.map((word) => (/\d\s+\d/.test(word) ? null : parseCount(word)));
  return lengths.every((length) => length !== null) ? lengths : null;
}

export function shapeName(shape: number[]): string {
  return shape.length === 0 ? "scalar" : shape.map(exact).join(" × ");
}

/** Rounds to `digits` significant digits. NaN, infinities and whole numbers whose digits are all known stay as they are. */
export function valueName(value: string | number, digits = 6): string {
  const text = String(value);
  const isRounded = typeof value === "number" && Number.isFinite(value) && !Number.isSafeInteger(value);
  if (!isRounded && !/[.e]/.test(text)) return text;
  const rounded = Number(Number(text).toPrecision(digits));
  const isLong = rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e9);
  return isLong ? rounded.toExponential() : String(rounded);
}

/** The fewest significant digits, from `digits` up, that tell each of these values from the next. */
export function digitsToTellApart(values: number[], digits: number): number {
  const distinct = [...new Set(values)];
  const isEnough = new Set(distinct.map((value) => valueName(value, digits))).size === distinct.length;
  return isEnough || digits >= MAX_DIGITS ? digits : digitsToTellApart(distinct, digits + 1);
}

/** Six significant digits, or more if the values in a narrow range would otherwise read alike. */
export function digitsForRange(min: number, max: number): number {
  const narrowness = max > min ? Math.max(-min, max) / (max - min) : 1;
  return Math.min(MAX_DIGITS, Math.max(6, 3 + Math.ceil(Math.log10(narrowness))));
}

/** The minimum and maximum, with every digit of an integer. Null if no value is finite. */
export function rangeNames({ min, max, exactRange }: TensorStats): string[] | null {
  if (min === null || max === null) return null;
  return exactRange ?? [min, max].map((value) => valueName(value, digitsForRange(min, max)));
}

/** Why a type or a shape that the user gave had no effect, or null if it had. */
export function overruledReading({ format, dtype, shards }: DatasetInfo, asked: ReadAs): string | null {
  const shape = shards[0]?.tensor?.shape;
  const isOtherShape = asked.shape !== undefined && asked.shape.join() !== shape?.join();
  if (format === null || format === "raw" || !(isOtherShape || (asked.dtype && asked.dtype !== dtype))) return null;
  const stated = shape && isOtherShape ? `${shapeName(shape)} of ${dtype}` : dtype;
  return `This is ${format} data, which states its own layout (${stated}), so the one that you gave is not used.`;
}

/** Null when no page has been counted. */
export function hitRate({ pageHits, pageMisses }: Pick<LoaderStats, "pageHits" | "pageMisses">): number | null {
  return pageHits === null || pageMisses === null || pageHits + pageMisses === 0
    ? null
    : pageHits / (pageHits + pageMisses);
}
