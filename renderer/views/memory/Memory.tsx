import { LoaderCircle, MemoryStick, RefreshCw } from "lucide-react";
import { useMemo } from "react";
import type { FilePages } from "../../../main/contract/index.ts";
import { byteSize, counted, exact, percent, visible } from "../../../main/contract/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Figures } from "../../components/Figures.tsx";
import { Meter } from "../../components/Meter.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { ShardLink } from "../../components/ShardLink.tsx";
import { Table } from "../../components/Table.tsx";
import { type Dataset, measurePages } from "../../store/dataset.ts";
import { cached } from "./residency.ts";

function shareOf(files: Array<FilePages | undefined>): string {
  const sum = cached(files.filter((file) => file !== undefined));
  return sum ? percent(sum.share) : "unknown";
}

function Residence({ file }: { file: FilePages }) {
  const sum = cached([file]);
  if (sum) return <Meter share={sum.share} />;
  const reason = visible(file.unknownBecause ?? "");
  return (
    <span className="muted clipped" title={reason}>
      {reason}
    </span>
  );
}

export function Memory({ dataset }: { dataset: Dataset }) {
  const { info, pages, pagesAtOpen, pagesFailure, lost } = dataset;
  const now = useMemo(() => cached(pages?.files ?? []), [pages]);
  const measure = (
    <button type="button" className="push" disabled={lost !== null} onClick={() => void measurePages(dataset)}>
      <RefreshCw />
      Measure again
    </button>
  );
  if (!pages) {
    if (pagesFailure) return <FailureBanner failure={pagesFailure}>{measure}</FailureBanner>;
    if (lost) return <Placeholder icon={MemoryStick} title="Not measured" />;
    return <Placeholder waiting icon={LoaderCircle} title="Asking the system" />;
  }
  const unknown = pages.files.filter(({ residentPages }) => residentPages === null);
  const pageSize = pages.files.find((file) => file.pageSize !== null)?.pageSize;
  return (
    <>
      <Figures
        figures={[
          {
            label: "In the page cache",
            value: now ? percent(now.share) : "unknown",
            detail: now ? `${exact(now.residentPages)} of ${counted(now.pages, "page")}` : "the system will not say",
          },
          {
            label: "Memory held",
            value: now ? byteSize(now.residentBytes) : "unknown",
            detail: pageSize ? `in pages of ${exact(pageSize)} bytes` : "page size unknown",
          },
          { label: "When opened", value: shareOf(pagesAtOpen?.files ?? []), detail: "before the scan read the files" },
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
      <div className="toolbar">
        <span className="muted clipped">Measured by the operating system, on opening and after each scan.</span>
        {measure}
      </div>
      <Table
        label="Page cache by file"
        items={pages.files}
        columns={[
          {
            title: "Shard",
            width: "minmax(120px, 2fr)",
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
          { title: "Now", width: "64px", numeric: true, cell: (file) => shareOf([file]) },
          { title: "Residency", width: "minmax(60px, 2fr)", cell: (file) => <Residence file={file} /> },
          {
            title: "Pages cached",
            width: "minmax(150px, 1fr)",
            numeric: true,
            cell: ({ pages, residentPages }) =>
              pages === null || residentPages === null ? "–" : `${exact(residentPages)} of ${exact(pages)}`,
          },
        ]}
      />
    </>
  );
}
