import "./memory.css";
import { goTo, useNavigation } from "../../store/navigation.ts";
import type { MemoryPane } from "../../store/place.ts";
import "../tokens/charts/charts.css";
import { Flame, LoaderCircle, MemoryStick, Snowflake } from "lucide-react";
import { Placeholder } from "../../components/Placeholder.tsx";
import { Segmented } from "../../components/Segmented.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { move, useMemory } from "../../store/memory.ts";
import { useOperation } from "../../store/operation.ts";
import { Experiment } from "./Experiment.tsx";
import { Loader } from "./Loader.tsx";
import { PageCache } from "./PageCache.tsx";

const PANES: Record<MemoryPane, string> = {
  pages: "Page cache",
  loader: "Loader and chunks",
  experiment: "Experiment",
};

export function Memory({ dataset }: { dataset: Dataset }) {
  const status = useMemory((state) => state.status);
  const pane = useNavigation((state) => state.memoryPane);
  const busy = useOperation((state) => state.operation !== null) || dataset.lost !== null;
  if (!status) {
    if (dataset.lost) return <Placeholder icon={MemoryStick} title="Not measured" />;
    return <Placeholder waiting icon={LoaderCircle} title="Asking the system" />;
  }
  return (
    <>
      <div className="toolbar">
        <Segmented label="Show" options={PANES} value={pane} onChange={(memoryPane) => goTo({ memoryPane })} />
        <div className="actions push">
          <button
            type="button"
            disabled={busy}
            title="Read every file into the page cache"
            onClick={() => void move(dataset, "warm")}
          >
            <Flame />
            Warm
          </button>
          <button
            type="button"
            disabled={busy}
            title="Drop these files from the page cache"
            onClick={() => void move(dataset, "evict")}
          >
            <Snowflake />
            Evict
          </button>
        </div>
      </div>
      {pane === "pages" && <PageCache dataset={dataset} status={status} />}
      {pane === "loader" && <Loader dataset={dataset} status={status} />}
      {pane === "experiment" && <Experiment dataset={dataset} busy={busy} />}
    </>
  );
}
