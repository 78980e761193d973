import "./charts.css";
import { memo, useRef } from "react";
import type { DatasetInfo, Distributions, Stats } from "../../../../main/contract/index.ts";
import { useKeptScroll } from "../../../components/useKeptScroll.ts";
import { AlongStream } from "./AlongStream.tsx";
import { DocumentLengths } from "./DocumentLengths.tsx";
import { Coverage, FrequencyById, MostFrequent, RankFrequency } from "./frequencies.tsx";
import { Kinds } from "./Kinds.tsx";

/** Memoized, because the view around it is drawn again at every tick of a scan's progress. */
export const Charts = memo(function Charts(props: { info: DatasetInfo; stats: Stats; distributions: Distributions }) {
  const { info, stats, distributions } = props;
  const scroller = useRef<HTMLDivElement>(null);
  useKeptScroll(scroller, info);
  return (
    <div ref={scroller} className="charts">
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
