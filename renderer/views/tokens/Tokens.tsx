import "./statistics.css";
import { FileX } from "lucide-react";
import { Placeholder } from "../../components/Placeholder.tsx";
import { ScanPending } from "../../components/ScanPending.tsx";
import { Segmented } from "../../components/Segmented.tsx";
import { StatsLabel } from "../../components/StatsLabel.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import type { TokenPane } from "../../store/place.ts";
import { useStatistics } from "../../store/statistics.ts";
import { showPane } from "../../store/token-view.ts";
import { Charts } from "./charts/Charts.tsx";
import { Compare } from "./compare/Compare.tsx";
import { Vocabulary } from "./vocabulary/Vocabulary.tsx";

const PANES: Record<TokenPane, string> = {
  distributions: "Distributions",
  vocabulary: "Vocabulary",
  compare: "Compare",
};

export function Tokens({ dataset }: { dataset: Dataset }) {
  const pane = useNavigation((state) => state.tokenPane);
  const { stats, distributions } = useStatistics();
  if (dataset.info.tokens === 0) return <Placeholder icon={FileX} title="No tokens to count" />;

  function body() {
    if (pane === "compare") return <Compare dataset={dataset} />;
    if (!stats || !distributions) return <ScanPending dataset={dataset} what="Token frequencies" />;
    if (pane === "vocabulary") return <Vocabulary dataset={dataset} stats={stats} />;
    return <Charts info={dataset.info} stats={stats} distributions={distributions} />;
  }

  return (
    <>
      <div className="toolbar">
        <Segmented label="Show" options={PANES} value={pane} onChange={showPane} />
        <span className="push" />
        {pane !== "compare" && <StatsLabel dataset={dataset} />}
      </div>
      {body()}
    </>
  );
}
