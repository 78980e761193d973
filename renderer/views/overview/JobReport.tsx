import { byteSize, counted } from "../../../main/contract/wording.ts";
import { Banner } from "../../components/Banner.tsx";
import { type Dataset, dismissReport } from "../../store/dataset.ts";

export function JobReport({ dataset }: { dataset: Dataset }) {
  const { report } = dataset;
  if (!report) return null;
  const { documents, tokens, inputBytes, seconds, out, skipped, spelledSpecials, ignored, notes } = report;
  const asides = [
    skipped > 0 && `${counted(skipped, "empty document")} skipped`,
    spelledSpecials > 0 && `${counted(spelledSpecials, "special token")} spelled out in the text`,
    ignored.length > 0 && `${counted(ignored.length, "file")} left out`,
  ].filter(Boolean);
  const made = `${counted(documents, "document")} (${byteSize(inputBytes)}) into ${counted(tokens, "token")}`;
  return (
    <Banner
      status="ok"
      title={`Tokenized ${made} in ${seconds.toFixed(seconds < 10 ? 2 : 0)} s.`}
      details={[[`Written to ${out}`, ...asides].join(" · "), ...notes]}
      onDismiss={() => dismissReport(dataset)}
    />
  );
}
