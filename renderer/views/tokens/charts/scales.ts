// Ticks on round numbers, which the charting library does not give for log axes or fixed ranges.
import type { Bin } from "../../../../main/contract/index.ts";

export interface Scale {
  log?: boolean;
  domain: [number, number];
  ticks: number[];
}

const INTERVALS = 5;

/** Rounds both ends outwards. */
export function linearScale(low: number, high: number, leastStep = 1): Scale {
  const rough = Math.max((high - low) / INTERVALS, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  const at = (multiple: number): number => Number((multiple * step).toPrecision(12));
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => at(first + index));
  return { domain: [at(first), at(last)], ticks };
}

/** Powers of ten from 1 on. It starts at `floor`, which is below 1 for bars, so that a count of 1 has a height. */
export function logScale(high: number, floor = 1): Scale {
  const decades = Math.max(1, Math.ceil(Math.log10(high)));
  return { log: true, domain: [floor, 10 ** decades], ticks: Array.from({ length: decades + 1 }, (_, n) => 10 ** n) };
}

/** Ends where the data does. */
export function endingAt(high: number, scale: Scale): Scale {
  const end = Math.max(high, scale.domain[0] + 1);
  return { ...scale, domain: [scale.domain[0], end], ticks: scale.ticks.filter((tick) => tick <= end) };
}

/** For bars that stand side by side, with a tick under each one that has a label. */
export function barAxis(labels: Map<number, string>) {
  return {
    ticks: [...labels.keys()],
    of: (_: unknown, index: number) => index,
    format: (index: number) => labels.get(index) ?? "",
  };
}

/** Labels the bins that hold these round values, or the first and the last bin when too few do. */
export function binAxis(bins: Bin[], values: number[]) {
  const placed = (value: number): Array<[number, string]> => {
    const index = bins.findIndex(({ first, last }) => first <= value && value <= last);
    return index < 0 ? [] : [[index, tickText(value)]];
  };
  const round = values.flatMap(placed);
  return barAxis(new Map(round.length > 1 ? round : [bins[0]?.first ?? 0, bins.at(-1)?.first ?? 0].flatMap(placed)));
}

/** 20000 as "20K", since an axis has room for little. */
export function tickText(value: number): string {
  const step = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${Number((value / 1000 ** step).toPrecision(3))}${["", "K", "M", "B", "T"][step]}`;
}
