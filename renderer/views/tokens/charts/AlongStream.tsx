import type { DatasetInfo, StreamPoint } from "../../../../main/contract/index.ts";
import { exact, visible } from "../../../../main/presentation/wording.ts";
import { showToken } from "../../../store/navigation.ts";
import { shardAt } from "../../../store/positions.ts";
import { Card } from "./Card.tsx";
import { Plot } from "./Plot.tsx";
import { endingAt, linearScale, tickText } from "./scales.ts";

const SERIES = {
  entropyBits: {
    title: "Entropy along the set",
    note: "A dip is repetitive text. A peak may be noise.",
    unit: "Bits per token",
  },
  drift: {
    title: "Drift along the set",
    note: "How much each stretch's token frequencies differ from the whole set's.",
    unit: "Jensen-Shannon distance",
  },
};

export function AlongStream(props: { series: keyof typeof SERIES; stream: StreamPoint[]; info: DatasetInfo }) {
  const { series, stream, info } = props;
  const { title, note, unit } = SERIES[series];
  const values = stream.map((point) => point[series]);
  const scale = linearScale(series === "drift" ? 0 : Math.min(...values), Math.max(...values), 0.01);
  return (
    <Card title={title} note={note}>
      <Plot
        label={title}
        points={stream}
        mark="line"
        x={{
          ...endingAt(info.tokens, linearScale(0, info.tokens)),
          title: "Position, in tokens",
          of: ({ at, tokens }) => at + tokens / 2,
          format: tickText,
        }}
        y={{ ...scale, title: unit, of: (point) => point[series], format: String }}
        describe={({ at, tokens, entropyBits, drift }) => (
          <>
            <p className="strong">
              Tokens {exact(at)} to {exact(at + tokens - 1)}
            </p>
            <p className="clipped">{visible(info.shards[shardAt(info.shards, at)]?.file ?? "")}</p>
            Entropy {entropyBits.toFixed(2)} bits, drift {drift.toFixed(3)}
          </>
        )}
        action="Click to read from here"
        onPick={({ at }) => showToken(at)}
      />
    </Card>
  );
}
