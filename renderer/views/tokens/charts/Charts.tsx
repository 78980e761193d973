import "./charts.css";
import { memo } from "react";
import type { DatasetInfo, Distributions, Stats } from "../../../../main/contract/index.ts";
import { AlongStream } from "./AlongStream.tsx";
import { DocumentLengths } from "./DocumentLengths.tsx";
import { Coverage, FrequencyById, MostFrequent, RankFrequency } from "./frequencies.tsx";
import { Kinds } from "./Kinds.tsx";

/** Memoized, because the view around it is drawn again at every tick of a scan's progress. */
export const Charts = memo(function Charts(props: { info: DatasetInfo; stats: Stats; distributions: Distributions }) {
  const { info, stats, distributions } = props;
  return (
    <div className="charts">
      <MostFrequent stats={stats} />
      <RankFrequency distributions={distributions} />
      <Coverage distributions={distributions} />
      <DocumentLengths distributions={distributions} />
      <Kinds distributions={distributions} />
      <AlongStream series="entropyBits" stream={distributions.stream} info={info} />
      <AlongStream series="drift" stream={distributions.stream} info={info} />
      <FrequencyById distributions={distributions} />
    </div>
  );
});
