import { type ReactNode, type RefObject, useEffect, useRef } from "react";
import {
  Area,
  Bar,
  CartesianGrid,
  ComposedChart,
  Line,
  ReferenceDot,
  ReferenceLine,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { Scale } from "./scales.ts";

const TICK = { fill: "var(--muted)", fontSize: 11 };
const TITLE = { fill: "var(--muted)", fontSize: 11, textAnchor: "middle" } as const;

interface Axis<T> extends Partial<Scale> {
  title: string;
  of(point: T, index: number): number;
  /** A tick's text. */
  format(value: number): string;
}

interface Props<T> {
  label: string;
  points: readonly T[];
  /** Bars stand side by side, so their `x.of` is their index. */
  mark: "bars" | "line";
  x: Axis<NoInfer<T>> & { height?: number; Tick?: (place: { x: number; y: number; text: string }) => ReactNode };
  y: Axis<NoInfer<T>>;
  /** Upright lines at values of x. */
  rules?: Array<{ x: number; title: string }>;
  /** A second line, for the first to be read against. */
  guide?(point: NoInfer<T>): number;
  /** Places that are marked as findings. */
  dots?: Array<{ x: number; y: number }>;
  describe(point: T): ReactNode;
  /** What `onPick` does, for the tooltip. */
  action?: string;
  onPick?(point: NoInfer<T>): void;
}

/** Whatever the tooltip describes is what a click or Enter picks, so the two cannot disagree. */
function Tip<T>({ point, shown, children }: { point: T; shown: RefObject<T | null>; children: ReactNode }) {
  useEffect(() => {
    shown.current = point;
    return () => {
      shown.current = null;
    };
  }, [point, shown]);
  return (
    <div className="plot-tip popup" role="status">
      {children}
    </div>
  );
}

export function Plot<T>({
  label,
  points,
  mark,
  x,
  y,
  rules = [],
  guide,
  dots = [],
  describe,
  action,
  onPick,
}: Props<T>) {
  const shown = useRef<T>(null);
  const pick = (): void => {
    if (shown.current !== null) onPick?.(shown.current);
  };
  // A log axis has no place for zero.
  const data = points.map((point, index) => ({
    index,
    x: x.of(point, index),
    y: y.of(point, index) || (y.log ? null : 0),
    guide: guide?.(point),
  }));
  const { Tick } = x;
  const continuous = { type: "number", scale: x.log ? "log" : "linear", domain: x.domain } as const;
  return (
    <figure className="plot" aria-label={label} onClick={pick} onKeyDown={({ key }) => key === "Enter" && pick()}>
      <ResponsiveContainer>
        <ComposedChart
          data={data}
          aria-label={label}
          margin={{ top: 20, right: 20 }}
          barCategoryGap={points.length > 100 ? 0 : "12%"}
        >
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis
            dataKey="x"
            {...(mark === "line" && continuous)}
            ticks={x.ticks}
            interval={Tick ? 0 : "preserveStartEnd"}
            height={x.height ?? 40}
            stroke="var(--line-strong)"
            tickLine={!Tick}
            tickFormatter={x.format}
            tick={Tick ? (tick) => <Tick x={Number(tick.x)} y={Number(tick.y)} text={x.format(tick.index)} /> : TICK}
            label={{ ...TITLE, value: x.title, position: "insideBottom" }}
          />
          <YAxis
            scale={y.log ? "log" : "linear"}
            domain={y.domain}
            ticks={y.ticks}
            allowDataOverflow
            width={62}
            axisLine={false}
            tickLine={false}
            tick={TICK}
            tickFormatter={y.format}
            label={{ ...TITLE, value: y.title, angle: -90, position: "insideLeft" }}
          />
          {mark === "bars" ? (
            <Bar dataKey="y" fill="var(--accent)" maxBarSize={40} isAnimationActive={false} />
          ) : (
            <Area
              dataKey="y"
              stroke="var(--accent)"
              strokeWidth={1.25}
              fill="var(--accent)"
              fillOpacity={0.1}
              dot={points.length < 3}
              activeDot={{ r: 4, stroke: "var(--surface)" }}
              isAnimationActive={false}
            />
          )}
          {guide && (
            <Line dataKey="guide" stroke="var(--muted)" dot={false} activeDot={false} isAnimationActive={false} />
          )}
          {dots.map((dot) => (
            <ReferenceDot key={dot.x} {...dot} r={4} fill="var(--warning)" stroke="var(--surface)" />
          ))}
          {rules.map(({ x, title }) => (
            <ReferenceLine
              key={title}
              x={x}
              stroke="var(--text)"
              strokeDasharray="3 3"
              label={{ ...TICK, value: title, position: "top" }}
            />
          ))}
          <Tooltip
            isAnimationActive={false}
            filterNull={false}
            cursor={{ stroke: "var(--faint)" }}
            content={({ active, payload }) => {
              const point = active ? points[payload[0]?.payload.index] : undefined;
              if (point === undefined) return null;
              return (
                <Tip point={point} shown={shown}>
                  {describe(point)}
                  {action && <p className="muted">{action}</p>}
                </Tip>
              );
            }}
          />
        </ComposedChart>
      </ResponsiveContainer>
    </figure>
  );
}
