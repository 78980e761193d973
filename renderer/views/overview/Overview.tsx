import "./overview.css";
import { UnfinishedOutput } from "../../components/UnfinishedOutput.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { CleaningReport } from "./CleaningReport.tsx";
import { Evidence } from "./Evidence.tsx";
import { FindingsSummary } from "./FindingsSummary.tsx";
import { FirstLines } from "./FirstLines.tsx";
import { JobReport } from "./JobReport.tsx";
import { MixReport } from "./MixReport.tsx";
import { RetokenizingReport } from "./RetokenizingReport.tsx";
import { ShardTable } from "./ShardTable.tsx";
import { Totals } from "./Totals.tsx";

export function Overview({ dataset }: { dataset: Dataset }) {
  return (
    <>
      <JobReport dataset={dataset} />
      {dataset.info.cleaning && <CleaningReport record={dataset.info.cleaning} />}
      {dataset.info.retokenized && <RetokenizingReport record={dataset.info.retokenized} />}
      <UnfinishedOutput dataset={dataset} />
      <Totals dataset={dataset} />
      <MixReport info={dataset.info} />
      {dataset.info.tokens > 0 && <FirstLines info={dataset.info} lifetime={dataset.lifetime.signal} />}
      <div className="overview-panels">
        <FindingsSummary dataset={dataset} />
        <Evidence info={dataset.info} />
      </div>
      <ShardTable dataset={dataset} />
    </>
  );
}
