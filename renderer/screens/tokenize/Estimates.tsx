import type { Estimate } from "../../../main/contract/index.ts";
import { byteSize, clock, compact, percent } from "../../../main/presentation/wording.ts";
import { Figures } from "../../components/Figures.tsx";

interface Props {
  estimate: Estimate;
  freeBytes: number | null;
  shuffled: boolean;
}

/** More digits would claim a precision that a sample does not have. */
export function roughly(value: number): number {
  return Number(value.toPrecision(2));
}

export function Estimates({ estimate, freeBytes, shuffled }: Props) {
  const { documents, tokens, outputBytes, seconds, unknownShare, exact, fromStartOnly } = estimate;
  const [about, detail] = exact
    ? ["", "exact"]
    : ["≈ ", fromStartOnly ? "from the start of each file" : "from a sample"];
  const round = (value: number): number => (exact ? value : roughly(value));
  const unknown = { label: "Unknown tokens", value: about + percent(unknownShare), detail };
  return (
    <Figures
      figures={[
        { label: "Documents", value: about + compact(round(documents)), detail },
        { label: "Tokens", value: about + compact(round(tokens)), detail },
        {
          label: shuffled ? "Disk, while shuffling" : "Disk",
          value: about + byteSize(round(outputBytes * (shuffled ? 2 : 1))),
          detail: freeBytes === null ? detail : `of ${byteSize(freeBytes)} free`,
        },
        {
          label: "Time",
          value: seconds < 1 ? "< 1 s" : `≈ ${clock(roughly(seconds))}`,
          detail: "often less",
        },
        ...(unknownShare > 0 ? [unknown] : []),
      ]}
    />
  );
}
