import { CirclePause, LoaderCircle } from "lucide-react";
import { visible } from "../../main/presentation/wording.ts";
import { type Dataset, scanDataset } from "../store/dataset.ts";
import { Placeholder } from "./Placeholder.tsx";

export function ScanButton({ dataset }: { dataset: Dataset }) {
  if (!dataset.scanFailure || dataset.lost) return null;
  return (
    <button type="button" onClick={() => void scanDataset(dataset)}>
      Scan again
    </button>
  );
}

/** Stands in for whatever needs the scan's results. */
export function ScanPending({ dataset, what }: { dataset: Dataset; what: string }) {
  const failure = dataset.lost ?? dataset.scanFailure;
  if (!failure) {
    return <Placeholder waiting icon={LoaderCircle} title="Scanning" detail={`${what} appear when the scan ends.`} />;
  }
  const cause = failure.code === "cancelled" || dataset.lost ? "" : ` ${visible(`${failure.message} ${failure.hint}`)}`;
  return (
    <Placeholder icon={CirclePause} title="The scan did not finish" detail={`${what} need a whole scan.${cause}`}>
      <ScanButton dataset={dataset} />
    </Placeholder>
  );
}
