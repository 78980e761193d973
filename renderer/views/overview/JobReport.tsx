import type { TokenizeReport } from "../../../main/contract/index.ts";
import { appendLine } from "../../../main/presentation/job-wording.ts";
import { byteSize, counted, exact, visible } from "../../../main/presentation/wording.ts";
import { Banner } from "../../components/Banner.tsx";
import { IgnoredFiles, Listing } from "../../components/Listing.tsx";
import { type Dataset, dismissReport } from "../../store/dataset.ts";

function recordTally({ records, documents, skipped, badRecords }: TokenizeReport): string {
  const empty = skipped - badRecords;
  const reasons = [empty > 0 && `${exact(empty)} null or empty`, badRecords > 0 && `${exact(badRecords)} bad`];
  const why = skipped > 0 ? ` (${reasons.filter(Boolean).join(", ")})` : "";
  return `${counted(records, "record")} read = ${exact(documents)} written + ${exact(skipped)} skipped${why}`;
}

/** A manifest keeps no time, and a resumed job knows only that of its last run. */
function timeTaken({ seconds, resumed }: TokenizeReport): string {
  if (seconds === 0) return "";
  const time = `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
  return resumed ? `, with ${time} of work after resuming` : ` in ${time}`;
}

function BadRecords({ report: { bad, badRecords } }: { report: TokenizeReport }) {
  const entries = bad.map(({ file, line, cause }) => ({ place: `${file}:${line}`, cause }));
  const part = bad.length < badRecords ? `These are the first ${exact(bad.length)} of ${exact(badRecords)}. ` : "";
  const footnote = `${part}The output folder lists them all in shardscope.skipped.jsonl.`;
  return <Listing label="Bad records" entries={entries} footnote={footnote} />;
}

export function JobReport({ dataset }: { dataset: Dataset }) {
  const { report } = dataset;
  if (!report) return null;
  const { documents, tokens, inputBytes, out, badRecords, ignored, lostText, notes } = report;
  const made = `${counted(documents, "document")} (${byteSize(inputBytes)}) into ${counted(tokens, "token")}`;
  return (
    <Banner
      status={badRecords + lostText.characters + lostText.lineBreaks > 0 ? "warning" : "ok"}
      title={`Tokenized ${made}${report.appended ? "" : timeTaken(report)}.`}
      details={[
        recordTally(report),
        ...(report.appended ? [appendLine(report.appended)] : []),
        `Written to ${out}`,
        ...notes.map(visible),
      ]}
      onDismiss={() => dismissReport(dataset)}
    >
      {report.bad.length > 0 && <BadRecords report={report} />}
      {ignored.length > 0 && <IgnoredFiles ignored={ignored} />}
    </Banner>
  );
}
