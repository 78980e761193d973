import type { RetokenizingRecord } from "../../../main/contract/index.ts";
import { inputsName } from "../../../main/presentation/job-wording.ts";
import { counted } from "../../../main/presentation/wording.ts";
import { Banner } from "../../components/Banner.tsx";

export function RetokenizingReport({ record: { parent, from, undecodable } }: { record: RetokenizingRecord }) {
  const outcome =
    undecodable > 0 ? `${counted(undecodable, "document")} did not decode cleanly.` : "Every document decoded cleanly.";
  return (
    <Banner
      status={undecodable > 0 ? "warning" : "note"}
      title={`Retokenized from ${inputsName(parent)}, which has ${from}'s ids. ${outcome}`}
    />
  );
}
