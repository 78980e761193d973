// The report's charts, as inline SVG.
import type { Bin, Distributions } from "../contract/index.ts";
import { html, type Markup } from "./markup.ts";
import { KIND_NAMES } from "./token-wording.ts";
import { compact, exact, percent } from "./wording.ts";

const [WIDTH, HEIGHT] = [460, 190];
const PLOT = { left: 52, right: WIDTH - 22, top: 10, bottom: HEIGHT - 36 };

interface ChartScale {
  ticks: number[];
  /** From 0 at one end to 1 at the other. */
  share(value: number): number;
}

function linear(max: number, minStep = 1): ChartScale {
  const rough = Math.max(max / 5, minStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const steps = Math.max(1, Math.ceil(max / step));
  return { ticks: Array.from({ length: steps + 1 }, (_, index) => index * step), share: (it) => it / (steps * step) };
}

/** Ends where the data does. */
function fitted(max: number): ChartScale {
  return { ticks: linear(max).ticks.filter((tick) => tick <= max), share: (value) => value / max };
}

function logarithmic(max: number): ChartScale {
  const decades = Math.max(1, Math.ceil(Math.log10(max)));
  const ticks = Array.from({ length: decades + 1 }, (_, index) => 10 ** index);
  return { ticks, share: (value) => Math.log10(Math.max(value, 1)) / decades };
}

const across = (axis: ChartScale, value: number): number =>
  round(PLOT.left + axis.share(value) * (PLOT.right - PLOT.left));
const up = (axis: ChartScale, value: number): number =>
  round(PLOT.bottom - axis.share(value) * (PLOT.bottom - PLOT.top));
const round = (value: number): number => Math.round(value * 10) / 10;
const highest = (values: number[]): number => Math.max(0, ...values);
const tickName = (tick: number): string =>
  Number.isInteger(tick) ? compact(tick).replace(/\.?0+ (?<=\.\d* )/, " ") : String(Number(tick.toPrecision(3)));

type Names = [title: string, x: string, y: string];

function chart([title, xName, yName]: Names, x: ChartScale, y: ChartScale, marks: Markup | Markup[]): Markup {
  const rows = y.ticks.map(
    (tick) => html`<path class="grid" d="M${PLOT.left} ${up(y, tick)}H${PLOT.right}"/>
<text x="${PLOT.left - 6}" y="${up(y, tick) + 3}" text-anchor="end">${tickName(tick)}</text>`,
  );
  const columns = x.ticks.map(
    (tick) => html`<text x="${across(x, tick)}" y="${PLOT.bottom + 14}" text-anchor="middle">${tickName(tick)}</text>`,
  );
  return html`<figure><figcaption>${title} <span class="muted">${yName}</span></figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${rows}${columns}${marks}
<text x="${(PLOT.left + PLOT.right) / 2}" y="${HEIGHT - 4}" text-anchor="middle">${xName}</text></svg></figure>`;
}

function lineChart(names: Names, points: Array<[number, number]>, xAxis: ScaleFor, yAxis: ScaleFor): Markup | null {
  if (points.length < 2) return null;
  const [x, y] = [xAxis(highest(points.map(([x]) => x))), yAxis(highest(points.map(([, y]) => y)))];
  const path = points.map((point) => `${across(x, point[0])},${up(y, point[1])}`).join(" ");
  return chart(names, x, y, html`<polyline points="${path}"/>`);
}

type ScaleFor = (max: number) => ChartScale;

function histogram(names: Names, bins: Bin[], xAxis: ScaleFor, yAxis: ScaleFor): Markup | null {
  const filled = bins.filter(({ count }) => count > 0);
  if (filled.length === 0) return null;
  const x = xAxis(highest(filled.map(({ last }) => last + 1)));
  const y = yAxis(highest(filled.map(({ count }) => count)));
  const bars = filled.map(({ first, last, count }) => {
    // A single bad id must not vanish.
    const width = round(Math.max(1, across(x, last + 1) - across(x, first)));
    const height = round(Math.max(1, PLOT.bottom - up(y, count)));
    return html`<rect x="${across(x, first)}" y="${round(PLOT.bottom - height)}" width="${width}" height="${height}"><title>${exact(first)} to ${exact(last)}: ${exact(count)}</title></rect>`;
  });
  return chart(names, x, y, bars);
}

function kindChart({ kinds, tokens }: Distributions): Markup | null {
  const present = kinds.filter((kind) => kind.tokens > 0).sort((a, b) => b.tokens - a.tokens);
  if (present.length === 0) return null;
  const rows = present.map((kind, row) => {
    const [y, width] = [8 + row * 18, round(Math.max(1, (kind.tokens / tokens) * (WIDTH - 150)))];
    return html`<text x="84" y="${y + 10}" text-anchor="end">${KIND_NAMES[kind.kind]}</text>
<rect x="90" y="${y}" width="${width}" height="12"/><text x="${96 + width}" y="${y + 10}">${percent(kind.tokens / tokens)}</text>`;
  });
  return html`<figure><figcaption>Kinds of token <span class="muted">share of tokens</span></figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Kinds of token">${rows}</svg></figure>`;
}

/** A chart with nothing to show is left out. */
export function reportCharts(distributions: Distributions): Markup[] {
  const { ranks, byId, lengths, stream } = distributions;
  const along = (title: string, unit: string, series: "entropyBits" | "drift") =>
    lineChart(
      [title, "position, in tokens", unit],
      stream.map((point) => [point.at + point.tokens / 2, point[series]]),
      fitted,
      (max) => linear(max, 0.1),
    );
  return [
    along("Entropy along the set", "bits a token", "entropyBits"),
    along("Drift along the set", "distance from the whole", "drift"),
    histogram(["Document lengths", "length, in tokens", "documents"], lengths, logarithmic, linear),
    lineChart(
      ["Frequency by rank", "rank", "occurrences"],
      ranks.map(({ rank, count }) => [rank, count]),
      logarithmic,
      logarithmic,
    ),
    histogram(["Frequency by id", "id", "occurrences"], byId, fitted, logarithmic),
    kindChart(distributions),
  ].filter((figure) => figure !== null);
}
