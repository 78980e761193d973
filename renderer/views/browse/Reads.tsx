import { Activity } from "lucide-react";
import type { DocumentPlace, Failure, RunQuery } from "../../../main/contract/index.ts";
import { assumptions, readsLine, slotName } from "../../../main/presentation/training.ts";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { useAnswer } from "../../components/useAnswer.ts";
import type { Dataset } from "../../store/dataset.ts";
import { showView, useNavigation } from "../../store/navigation.ts";
import { showStep } from "../../store/training.ts";
import { Lookup } from "./Lookup.tsx";

const MAX_LISTED = 100;

function Unknown({ message, hint }: Pick<Failure, "message" | "hint">) {
  return (
    <>
      <p className="strong">{visible(message)}</p>
      <p className="muted">{visible(hint)}</p>
      <button type="button" onClick={() => showView("training")}>
        Go to Training
      </button>
    </>
  );
}

function Steps({ dataset: { info, lifetime }, run, place }: { dataset: Dataset; run: RunQuery; place: DocumentPlace }) {
  const { document, at, tokens } = place;
  const outcome = useAnswer("document_reads", { dataset: info.id, run, at, tokens }, lifetime.signal);
  if (!outcome) return <p className="muted">Going through the run's steps…</p>;
  if (!outcome.ok) return <Unknown {...outcome.failure} />;
  const { reads, readCount, run: replayed } = outcome.value;
  return (
    <>
      <p className="strong">
        {document === null ? "This document" : `Document ${exact(document)}`}: {readsLine(outcome.value)}
      </p>
      <ul className="reads">
        {reads.slice(0, MAX_LISTED).map(({ step, offset, tokens, ...slot }) => (
          <li key={`${step} ${slotName(slot)} ${offset}`} className="actions">
            <button type="button" className="link" onClick={() => showStep(step, slot)}>
              Step {exact(step)}
            </button>
            <span className="muted">
              {slotName(slot)}: {counted(tokens, "token")}
            </span>
          </li>
        ))}
      </ul>
      {readCount > MAX_LISTED && (
        <p className="muted">
          These are the first {MAX_LISTED} of {exact(readCount)} reads.
        </p>
      )}
      <p className="muted">{visible(`By ${replayed.loader}. ${assumptions(replayed)}`)}</p>
    </>
  );
}

function Answer({ dataset }: { dataset: Dataset }) {
  const at = useNavigation(({ selection, focus }) => selection?.head.at ?? focus);
  const run = useNavigation(({ training }) => training.run);
  const place = useAnswer("locate", { dataset: dataset.info.id, at }, dataset.lifetime.signal);
  if (!run.trainer && !run.log) {
    return <Unknown message="No training run is set up." hint="Drop its log, or choose its trainer and sizes." />;
  }
  return (
    place && (place.ok ? <Steps dataset={dataset} run={run} place={place.value} /> : <Unknown {...place.failure} />)
  );
}

/** The training steps that read the selected token's document, or else the one being read. */
export function Reads({ dataset }: { dataset: Dataset }) {
  return (
    <Lookup icon={Activity} name="Steps">
      <Answer dataset={dataset} />
    </Lookup>
  );
}
