import { EVERY_DOCUMENT } from "../../../main/contract/defaults.ts";
import type { CleaningRecord } from "../../../main/contract/index.ts";
import { cleaningLine, FLAGS, reasonTitle, removedTotals } from "../../../main/presentation/cleaning.ts";
import { inputsName } from "../../../main/presentation/job-wording.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { Banner } from "../../components/Banner.tsx";
import type { CleanChoices } from "../../store/cleaning.ts";
import { openPlace } from "../../store/open-paths.ts";
import { firstSpot } from "../../store/place.ts";

function showRemoved({ parent, removed, options }: CleaningRecord): void {
  const spot = firstSpot();
  const filter = { ...EVERY_DOCUMENT, flags: FLAGS.filter((flag) => removed[flag]) };
  const flagging = (options as Partial<CleanChoices> | null)?.flagging ?? spot.documents.flagging;
  const source = { paths: parent, tokenizer: null, separator: null };
  void openPlace({ source, spot: { ...spot, view: "documents", documents: { ...spot.documents, filter, flagging } } });
}

export function CleaningReport({ record }: { record: CleaningRecord }) {
  const reasons = Object.entries(record.removed).map(
    ([reason, count]) => `${reasonTitle(reason)}: ${exact(count ?? 0)}`,
  );
  const tokens = `Tokens: ${exact(record.tokensBefore)} before, ${exact(record.tokensBefore - removedTotals(record).tokens)} after`;
  return (
    <Banner
      status="note"
      title={`Cleaned from ${inputsName(record.parent)}: ${cleaningLine(record)}.`}
      details={[`${[...reasons, tokens].join(". ")}. shardscope.removed.jsonl lists each removed document.`]}
    >
      {FLAGS.some((flag) => record.removed[flag]) && (
        <button type="button" onClick={() => showRemoved(record)}>
          Show the flagged documents
        </button>
      )}
    </Banner>
  );
}
