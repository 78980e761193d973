import { useEffect } from "react";
import type { FilePages, MemoryStatus } from "../../../main/contract/index.ts";
import { hitRate } from "../../../main/presentation/reading.ts";
import { byteSize, compact, counted, exact, percent, visible } from "../../../main/presentation/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Figures } from "../../components/Figures.tsx";
import { ShardLink } from "../../components/ShardLink.tsx";
import { Table } from "../../components/Table.tsx";
import { type Dataset, measurePages, useDataset } from "../../store/dataset.ts";
import { Activity } from "./Activity.tsx";
import { HeatStrip } from "./HeatStrip.tsx";
import { cached } from "./residency.ts";

const MIN_PAUSE_MS = 500;
/** Measuring terabytes takes seconds, so the pause grows to keep it a small share of the time. */
const PAUSE_FACTOR = 5;

function useLivePages({ lifetime }: Dataset): void {
  useEffect(() => {
    let watching = true;
    void (async () => {
      while (watching && !lifetime.signal.aborted) {
        const [{ dataset }, started] = [useDataset.getState(), performance.now()];
        if (dataset && !document.hidden) await measurePages(dataset);
        const pause = Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * (performance.now() - started));
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    })();
    return () => {
      watching = false;
    };
  }, [lifetime]);
}

function shareOf(files: Array<FilePages | undefined>): string {
  const sum = cached(files.filter((file) => file !== undefined));
  return sum ? percent(sum.share) : "unknown";
}

export function PageCache({ dataset, status: { loader } }: { dataset: Dataset; status: MemoryStatus }) {
  useLivePages(dataset);
  const { info, pages, pagesAtOpen, pagesFailure, lost } = dataset;
  const files = pages?.files ?? [];
  const [now, hits] = [cached(files), hitRate(loader)];
  const unknown = files.filter(({ residentPages }) => residentPages === null);
  const pageSize = files.find((file) => file.pageSize !== null)?.pageSize;
  const untold = pages ? { value: "unknown", detail: "the system will not say" } : { value: "–", detail: "measuring…" };
  return (
    <>
      <Figures
        figures={[
          {
            label: "In the page cache",
            ...(now
              ? { value: percent(now.share), detail: `${exact(now.residentPages)} of ${counted(now.pages, "page")}` }
              : untold),
          },
          {
            label: "Memory held",
            ...(now
              ? { value: byteSize(now.residentBytes), detail: `in pages of ${exact(pageSize ?? 0)} bytes` }
              : untold),
          },
          {
            label: "When opened",
            ...(pagesAtOpen ? { value: shareOf(pagesAtOpen.files), detail: "before the scan read them" } : untold),
          },
          {
            label: "Hit rate",
            ...(hits !== null
              ? { value: percent(hits), detail: `${compact(loader.pageMisses ?? 0)} pages missed` }
              : loader.unknownBecause
                ? { value: "unknown", detail: loader.unknownBecause }
                : { value: "–", detail: "nothing read yet" }),
          },
        ]}
      />
      {pagesFailure && !lost && <FailureBanner failure={pagesFailure} />}
      {unknown.length > 0 && (
        <Banner
          status="note"
          title={`Unknown for ${counted(unknown.length, "file")}, which the figures above leave out.`}
          details={[...new Set(unknown.map(({ unknownBecause }) => unknownBecause ?? ""))].slice(0, 3)}
        />
      )}
      <Activity loader={loader} />
      <Table
        label="Page cache by file"
        items={files}
        columns={[
          {
            title: "Shard",
            width: "minmax(120px, 190px)",
            cell: ({ file }, index) => {
              const shard = info.shards[index];
              return shard ? <ShardLink shard={shard} /> : visible(file);
            },
          },
          {
            title: "When opened",
            width: "84px",
            numeric: true,
            cell: (_, index) => shareOf([pagesAtOpen?.files[index]]),
          },
          { title: "Now", width: "60px", numeric: true, cell: (file) => shareOf([file]) },
          {
            title: "Cached parts, from start to end",
            width: "minmax(60px, 1fr)",
            cell: (file, index) => <HeatStrip file={file} shard={info.shards[index]} />,
          },
          {
            title: "Pages cached",
            width: "minmax(130px, max-content)",
            numeric: true,
            cell: ({ pages, residentPages }) =>
              pages === null || residentPages === null ? "–" : `${compact(residentPages)} of ${compact(pages)}`,
          },
        ]}
      />
    </>
  );
}
