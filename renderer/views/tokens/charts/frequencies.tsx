import type { Distributions, RankPoint, Stats, TokenCount } from "../../../../main/contract/index.ts";
import { finePercent, tokenName } from "../../../../main/presentation/token-wording.ts";
import { counted, exact, percent } from "../../../../main/presentation/wording.ts";
import { find } from "../../../store/search.ts";
import { findToken } from "../../../store/token-view.ts";
import { Card } from "./Card.tsx";
import { Plot } from "./Plot.tsx";
import { barAxis, binAxis, endingAt, linearScale, logScale, tickText } from "./scales.ts";

/** As many labels as stay legible in the narrowest window. */
const BARS = 40;
const LABEL_CHARACTERS = 7;
const LIST_OCCURRENCES = "Click to list its occurrences";

function TokenLines({ token, total }: { token: TokenCount; total: number }) {
  return (
    <>
      <bdi className="chip">{tokenName(token)}</bdi> id {token.id}
      <p>
        {counted(token.count, "occurrence")}, {finePercent(token.count / total)}
      </p>
    </>
  );
}

/** Punctuation is hard to read when rotated, so whatever fits under a bar stays upright. */
function TokenTick({ x, y, text }: { x: number; y: number; text: string }) {
  const characters = [...text];
  const upright = characters.length <= 2;
  return (
    <text
      className="token-tick"
      transform={`translate(${x} ${y})${upright ? "" : " rotate(-90)"}`}
      textAnchor={upright ? "middle" : "end"}
      dominantBaseline={upright ? "hanging" : "central"}
    >
      {characters.length > LABEL_CHARACTERS ? `${characters.slice(0, LABEL_CHARACTERS - 1).join("")}…` : text}
    </text>
  );
}

export function MostFrequent({ stats: { topTokens, tokens } }: { stats: Stats }) {
  const bars = topTokens.slice(0, BARS);
  const covered = bars.reduce((sum, { count }) => sum + count, 0);
  return (
    <Card wide title="Most frequent" note={`These ${bars.length} make ${percent(covered / tokens)} of the tokens.`}>
      <Plot
        label="Most frequent tokens"
        points={bars}
        mark="bars"
        x={{
          ...barAxis(new Map(bars.map(tokenName).entries())),
          title: "Token (· is a space, ↵ a newline)",
          height: 72,
          Tick: TokenTick,
        }}
        y={{ ...linearScale(0, bars[0]?.count ?? 0), title: "Occurrences", of: ({ count }) => count, format: tickText }}
        describe={(token) => <TokenLines token={token} total={tokens} />}
        action={LIST_OCCURRENCES}
        onPick={findToken}
      />
    </Card>
  );
}

function byRank({ ranks, tokens }: Distributions) {
  const last = ranks.at(-1)?.rank ?? 1;
  return {
    points: ranks,
    mark: "line" as const,
    x: { ...endingAt(last, logScale(last)), title: "Rank (log)", of: ({ rank }: RankPoint) => rank, format: tickText },
    describe: (point: RankPoint) => (
      <>
        <TokenLines token={point} total={tokens} />
        <p>
          Ranks 1 to {exact(point.rank)} cover {percent(point.coverage)}
        </p>
      </>
    ),
    action: LIST_OCCURRENCES,
    onPick: findToken,
  };
}

export function RankFrequency({ distributions }: { distributions: Distributions }) {
  const scale = logScale(distributions.ranks[0]?.count ?? 1);
  return (
    <Card title="Rank against frequency" note="Natural text falls in a nearly straight line.">
      <Plot
        {...byRank(distributions)}
        label="Rank against frequency"
        y={{ ...scale, title: "Occurrences (log)", of: ({ count }) => count, format: tickText }}
      />
    </Card>
  );
}

export function Coverage({ distributions }: { distributions: Distributions }) {
  const most = distributions.ranks.find(({ coverage }) => coverage >= 0.9);
  const note = most ? `The top ${counted(most.rank, "id")} cover ${percent(most.coverage)} of the tokens.` : "";
  return (
    <Card title="Cumulative coverage" note={note}>
      <Plot
        {...byRank(distributions)}
        label="Cumulative coverage"
        y={{
          ...linearScale(0, 100),
          title: "Share of tokens",
          of: (it) => it.coverage * 100,
          format: (it) => `${it}%`,
        }}
      />
    </Card>
  );
}

export function FrequencyById({ distributions: { byId, tokens } }: { distributions: Distributions }) {
  const width = (byId[0]?.last ?? 0) + 1;
  const highest = Math.max(...byId.map(({ count }) => count));
  return (
    <Card
      wide
      title="Frequency by id"
      note={`A bar holds ${counted(width, "id")}. A gap is a range that never occurs.`}
    >
      <Plot
        label="Frequency by id"
        points={byId}
        mark="bars"
        x={{ ...binAxis(byId, linearScale(0, width * byId.length).ticks), title: "Id" }}
        y={{ ...logScale(highest, 0.5), title: "Occurrences (log)", of: ({ count }) => count, format: tickText }}
        describe={({ first, last, count }) => (
          <>
            <p className="strong">{first === last ? `Id ${first}` : `Ids ${first} to ${last}`}</p>
            {counted(count, "occurrence")}, {finePercent(count / tokens)}
          </>
        )}
        action="Click to list their occurrences"
        onPick={({ first, last }) => find({ kind: "id-range", first, last })}
      />
    </Card>
  );
}
