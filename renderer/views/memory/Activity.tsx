import { CartesianGrid, Line, LineChart, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import type { LoaderStats } from "../../../main/contract/index.ts";
import { byteSize, percent } from "../../../main/presentation/wording.ts";
import type { ActivityRates } from "../../store/activity.ts";
import { MOMENTS_KEPT, useMemory } from "../../store/memory.ts";
import { Nothing } from "../tokens/charts/Card.tsx";
import { linearScale, tickText } from "../tokens/charts/scales.ts";
import { INKS, Legend, TICK } from "./Legend.tsx";

interface Props {
  title: string;
  /** Titles by field. */
  lines: Partial<Record<keyof ActivityRates, string>>;
  /** The axis reaches at least this high. */
  min: number;
  format(value: number): string;
  unknownBecause?: string | null;
}

function Timeline({ title, lines, min, format, unknownBecause }: Props) {
  const moments = useMemory((state) => state.moments);
  const keys = Object.keys(lines) as Array<keyof ActivityRates>;
  const now = moments.at(-1)?.at ?? 0;
  const span = [MOMENTS_KEPT / 4, MOMENTS_KEPT / 2].find((seconds) => moments.length <= seconds) ?? MOMENTS_KEPT;
  const data = moments.map((moment) => ({ ...moment, at: moment.at - now }));
  const [, top] = linearScale(
    0,
    Math.max(min, ...data.flatMap((it) => keys.map((key) => it[key] ?? 0))),
    min / 5,
  ).domain;
  return (
    <section className="chart-card" aria-label={title}>
      <Legend title={title} names={keys.length > 1 ? Object.values(lines) : []} />
      {unknownBecause ? (
        <Nothing because={`Unknown. ${unknownBecause}`} />
      ) : (
        <figure className="plot">
          <ResponsiveContainer>
            <LineChart data={data} aria-label={title} margin={{ top: 10, right: 12 }}>
              <CartesianGrid vertical={false} stroke="var(--line)" />
              <XAxis
                dataKey="at"
                type="number"
                domain={[-span, 0]}
                ticks={[-span, -span / 2, 0]}
                allowDataOverflow
                height={20}
                stroke="var(--line-strong)"
                tick={TICK}
                tickFormatter={(at) => (at === 0 ? "now" : `−${-at} s`)}
              />
              <YAxis
                domain={[0, top]}
                ticks={[0, top / 2, top]}
                width={58}
                axisLine={false}
                tickLine={false}
                tick={TICK}
                tickFormatter={format}
              />
              {keys.map((key, index) => (
                <Line
                  key={key}
                  dataKey={key}
                  name={lines[key]}
                  stroke={INKS[index]}
                  strokeWidth={1.5}
                  // A lone second of reading has no neighbour to draw a line to.
                  dot={key === "hitRate" && { r: 1.5, fill: INKS[index] }}
                  isAnimationActive={false}
                />
              ))}
              <Tooltip
                isAnimationActive={false}
                cursor={{ stroke: "var(--faint)" }}
                content={({ payload }) =>
                  payload.length > 0 && (
                    <div className="plot-tip popup">
                      {payload.map(({ name, value }) => (
                        <p key={name}>
                          {name}: {format(Number(value))}
                        </p>
                      ))}
                    </div>
                  )
                }
              />
            </LineChart>
          </ResponsiveContainer>
        </figure>
      )}
    </section>
  );
}

/** What the engine has been reading lately, in whichever view. */
export function Activity({ loader }: { loader: LoaderStats }) {
  const hasFaults = useMemory((state) => state.status?.faults !== null);
  return (
    <div className="activity">
      <Timeline
        title="Page hit rate"
        lines={{ hitRate: "Hits" }}
        min={1}
        format={(share) => percent(share).replace(".0%", "%")}
        unknownBecause={loader.pageHits === null ? loader.unknownBecause : null}
      />
      <Timeline
        title="Faults a second"
        lines={{ majorFaults: "major", minorFaults: "minor" }}
        min={10}
        format={tickText}
        unknownBecause={hasFaults ? null : "This system does not report page faults."}
      />
      <Timeline
        title="Bytes a second"
        lines={{ bytesRead: "read", storageBytes: "from disk" }}
        min={1e6}
        format={byteSize}
      />
    </div>
  );
}
