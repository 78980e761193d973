import "./overview.css";
import { byteSize, compact, counted, exact, percent } from "../../../main/contract/wording.ts";
import { Figures } from "../../components/Figures.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { showView } from "../../store/navigation.ts";
import { Evidence } from "./Evidence.tsx";
import { FindingsSummary } from "./FindingsSummary.tsx";
import { JobReport } from "./JobReport.tsx";
import { ShardTable } from "./ShardTable.tsx";

export function Overview({ dataset }: { dataset: Dataset }) {
  const { info, validation } = dataset;
  const stats = validation?.stats;
  const documents = stats?.documents ?? null;
  const waiting = dataset.scanFailure || dataset.lost ? "not scanned" : "scanning…";
  const val = info.shards.reduce((sum, { split, tokens }) => sum + (split === "val" ? tokens : 0), 0);
  const lengths = documents ? `${exact(info.tokens / documents)} tokens on average` : "no separator known";
  return (
    <>
      <JobReport dataset={dataset} />
      <Figures
        figures={[
          {
            label: "Tokens",
            value: compact(info.tokens),
            detail: val > 0 ? `${percent(val / info.tokens)} for validation` : "no validation split",
            onClick: () => showView("browse"),
          },
          {
            label: "Documents",
            value: documents === null ? "–" : compact(documents),
            detail: stats ? (documents === 0 ? "no separator found" : lengths) : waiting,
            onClick: () => showView("browse"),
          },
          {
            label: "Size",
            value: byteSize(info.bytes),
            detail: `in ${counted(info.shards.length, "shard")}`,
            onClick: () => showView("memory"),
          },
          {
            label: "Distinct tokens",
            value: stats ? compact(stats.distinctTokens) : "–",
            detail: stats ? `entropy ${stats.entropyBits.toFixed(2)} bits` : waiting,
            onClick: () => showView("tokens"),
          },
        ]}
      />
      <div className="overview-panels">
        <FindingsSummary dataset={dataset} />
        <Evidence info={info} />
      </div>
      <ShardTable dataset={dataset} />
    </>
  );
}
