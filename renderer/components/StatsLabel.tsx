import { ChartPie, History } from "lucide-react";
import { percent } from "../../main/presentation/wording.ts";
import type { Dataset } from "../store/dataset.ts";
import { useStatistics } from "../store/statistics.ts";

/** Says so when the figures are not those of a whole scan made just now. */
export function StatsLabel({ dataset }: { dataset: Dataset }) {
  const stats = useStatistics((state) => state.stats);
  if (!stats?.partial && !stats?.fromCache) return null;
  return stats.partial ? (
    <span className="stats-label" title={dataset.scan ? "The figures grow as the scan goes on." : "The scan stopped."}>
      <ChartPie />
      Partial: the first {percent(stats.tokens / dataset.info.tokens)} of the tokens
    </span>
  ) : (
    <span className="stats-label" title="The files have not changed since they were last scanned.">
      <History />
      Cached results
    </span>
  );
}
