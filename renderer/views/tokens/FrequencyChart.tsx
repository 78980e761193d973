import { memo } from "react";
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import type { TokenCount } from "../../../main/contract/index.ts";
import { compact, counted, percent, tokenLabel } from "../../../main/contract/wording.ts";

/** As many labels as stay legible in the narrowest window. */
const BARS = 40;
const LABEL_CHARACTERS = 7;
const AXIS_TITLE = { fill: "var(--muted)", fontSize: 12, textAnchor: "middle" } as const;

export function nameOf({ id, text }: TokenCount): string {
  return text === null ? `#${id}` : tokenLabel(text);
}

function shortName(token: TokenCount | undefined): string {
  const characters = [...(token ? nameOf(token) : "")];
  return characters.length > LABEL_CHARACTERS
    ? `${characters.slice(0, LABEL_CHARACTERS - 1).join("")}…`
    : characters.join("");
}

/** Punctuation cannot be told apart on its side, so whatever fits under a bar stays upright. */
function TokenTick({ x, y, label }: { x: number; y: number; label: string }) {
  const upright = label.length <= 2;
  return (
    <text
      className="token-tick"
      transform={`translate(${x} ${y})${upright ? "" : " rotate(-90)"}`}
      textAnchor={upright ? "middle" : "end"}
      dominantBaseline={upright ? "hanging" : "central"}
    >
      {label}
    </text>
  );
}

export const FrequencyChart = memo(function FrequencyChart(props: { topTokens: TokenCount[]; total: number }) {
  const bars = props.topTokens.slice(0, BARS).map((token, rank) => ({ ...token, rank }));
  return (
    <figure className="frequency" aria-label="Token frequencies">
      <ResponsiveContainer>
        <BarChart data={bars} margin={{ top: 8, right: 8, bottom: 4, left: 8 }} barCategoryGap="16%">
          <CartesianGrid vertical={false} stroke="var(--line)" />
          <XAxis
            dataKey="rank"
            interval={0}
            height={80}
            tickLine={false}
            stroke="var(--line-strong)"
            tick={({ x, y, index }) => <TokenTick x={Number(x)} y={Number(y)} label={shortName(bars[index])} />}
            label={{ ...AXIS_TITLE, value: "Token, by rank (· is a space, ↵ a newline)", position: "insideBottom" }}
          />
          <YAxis
            width={72}
            allowDecimals={false}
            niceTicks="snap125"
            axisLine={false}
            tickLine={false}
            tick={{ fill: "var(--muted)", fontSize: 11 }}
            tickFormatter={compact}
            label={{ ...AXIS_TITLE, value: "Occurrences", angle: -90, position: "insideLeft" }}
          />
          <Tooltip
            isAnimationActive={false}
            cursor={{ fill: "var(--hover)", stroke: "none" }}
            content={({ label }) => {
              const token = bars[Number(label)];
              if (!token) return null;
              return (
                <div className="frequency-tip popup">
                  <bdi className="chip">{nameOf(token)}</bdi> id {token.id}
                  <p>
                    {counted(token.count, "occurrence")}, {percent(token.count / props.total)}
                  </p>
                </div>
              );
            }}
          />
          <Bar dataKey="count" fill="var(--accent)" radius={[2, 2, 0, 0]} maxBarSize={40} isAnimationActive={false} />
        </BarChart>
      </ResponsiveContainer>
    </figure>
  );
});
