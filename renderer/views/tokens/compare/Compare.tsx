import { CirclePause, GitCompareArrows, LoaderCircle } from "lucide-react";
import { useEffect } from "react";
import type { Comparison } from "../../../../main/contract/index.ts";
import type { Side } from "../../../../main/presentation/table-commands.ts";
import { compareCommand } from "../../../../main/presentation/table-commands.ts";
import { comparisonTable } from "../../../../main/presentation/tables.ts";
import { tokenizerCaveat } from "../../../../main/presentation/token-wording.ts";
import { byteSize, visible } from "../../../../main/presentation/wording.ts";
import { Banner } from "../../../components/Banner.tsx";
import { Placeholder } from "../../../components/Placeholder.tsx";
import { Segmented } from "../../../components/Segmented.tsx";
import { TableMenu } from "../../../components/TableMenu.tsx";
import { chooseSide, DIFFERENCES_LISTED, openAsSide, runComparison, useComparison } from "../../../store/comparison.ts";
import type { Dataset } from "../../../store/dataset.ts";
import { goTo, useNavigation } from "../../../store/navigation.ts";
import type { SideName } from "../../../store/place.ts";
import { useStatistics } from "../../../store/statistics.ts";
import { Differences } from "./Differences.tsx";
import { SharedDocuments } from "./SharedDocuments.tsx";
import { SidePicker } from "./SidePicker.tsx";

function Caveats({
  sides,
  dataset,
  comparison,
}: {
  sides: Record<SideName, Side>;
  dataset: Dataset;
  comparison: Comparison | null;
}) {
  const { a, b } = sides;
  const caveat = comparison && tokenizerCaveat(comparison, a.info, b.info);
  const [unknown, known]: [SideName, SideName] = a.info.tokenizer ? ["b", "a"] : ["a", "b"];
  const { info, source } = sides[unknown];
  // The open dataset's own tokenizer is chosen in the title bar.
  const offered = !info.tokenizer && info !== dataset.info && sides[known].info.tokenizer;
  const damaged = [a, b].find(({ info }) => info !== dataset.info && info.findings.length > 0)?.info.findings[0];
  return (
    <>
      {caveat && a.info !== b.info && (
        <Banner status={comparison.tokenizers === "different" ? "warning" : "note"} title={caveat}>
          {offered && (
            <button
              type="button"
              onClick={() => chooseSide(unknown, { other: { ...source, tokenizer: offered.source } })}
            >
              Read {unknown.toUpperCase()} with {visible(offered.name)}
            </button>
          )}
        </Banner>
      )}
      {damaged && (
        <Banner
          status={damaged.severity}
          title={[damaged.file, damaged.message].filter(Boolean).join(": ")}
          code={damaged.code}
        />
      )}
    </>
  );
}

export function Compare({ dataset }: { dataset: Dataset }) {
  const { sides, task, outcome } = useComparison();
  const whole = useStatistics(({ stats }) => stats?.partial === false);
  const empty = sides && (["a", "b"] as const).find((name) => sides[name].shards.length === 0);
  // The scan under way is about to count these very shards.
  const covered = sides ? sides.a.shards.length + sides.b.shards.length >= dataset.info.shards.length : false;
  const waiting = covered && !whole && !dataset.scanFailure;
  const list = useNavigation(({ overlapList }) => overlapList);
  const due = !list && !empty && !waiting && !task && !outcome;

  useEffect(() => {
    if (due && sides) void runComparison(dataset);
  }, [due, sides, dataset]);

  if (!sides && !dataset.lost) return <Placeholder waiting icon={LoaderCircle} title="Opening the other dataset" />;
  if (!sides) return <Placeholder icon={CirclePause} title="Reopen the dataset to compare its shards" />;
  const comparison = outcome?.ok ? outcome.value : null;

  function pending() {
    if (empty) {
      const detail = `Choose shards for side ${empty.toUpperCase()}, or open another dataset there.`;
      return (
        <Placeholder icon={GitCompareArrows} title="Nothing to compare with yet" detail={detail}>
          <button type="button" onClick={() => void openAsSide(dataset, empty, "folder")}>
            Open a folder…
          </button>
        </Placeholder>
      );
    }
    if (outcome && !outcome.ok) {
      const { code, message, hint } = outcome.failure;
      const detail = code === "cancelled" ? "It was cancelled." : visible(`${message} ${hint}`);
      return (
        <Placeholder icon={CirclePause} title="The comparison did not finish" detail={detail}>
          <button type="button" onClick={() => void runComparison(dataset)}>
            Try again
          </button>
        </Placeholder>
      );
    }
    const read = task?.progress?.bytesDone ? `${byteSize(task.progress.bytesDone)} read` : "";
    return (
      <Placeholder
        waiting
        icon={LoaderCircle}
        title="Counting"
        detail={waiting ? "The comparison appears when the scan ends." : read}
      >
        {task && (
          <button type="button" onClick={() => task.controller.abort()}>
            Cancel
          </button>
        )}
      </Placeholder>
    );
  }

  return (
    <>
      <div className="toolbar filters">
        <SidePicker dataset={dataset} name="a" side={sides.a} />
        <span className="muted">against</span>
        <SidePicker dataset={dataset} name="b" side={sides.b} />
        <span className="push" />
        <Segmented
          label="Compare by"
          options={{ tokens: "Frequencies", documents: "Shared documents" }}
          value={list ? "documents" : "tokens"}
          onChange={(by) => goTo({ overlapList: by === "documents" ? "onlyA" : null })}
        />
        {!list && (
          <TableMenu
            name={`${dataset.info.name}-comparison`}
            disabled={!comparison}
            getTable={async () => comparison && comparisonTable(comparison)}
            command={() => compareCommand(sides.a, sides.b, DIFFERENCES_LISTED)}
          />
        )}
      </div>
      <Caveats sides={sides} dataset={dataset} comparison={list ? null : comparison} />
      {list && !empty ? (
        <SharedDocuments dataset={dataset} sides={sides} list={list} />
      ) : comparison ? (
        <Differences dataset={dataset} sides={sides} comparison={comparison} />
      ) : (
        pending()
      )}
    </>
  );
}
