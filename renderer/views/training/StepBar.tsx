import { ChevronLeft, ChevronRight } from "lucide-react";
import { useEffect } from "react";
import { parseCount } from "../../../main/presentation/count.ts";
import { loggedLine } from "../../../main/presentation/training.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { Entry } from "../../components/Entry.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { amendTraining, moveStep, showStep, useTraining } from "../../store/training.ts";

const BAR_ID = "step-bar";
const MOVES: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };
/** These have their own use for the arrows. */
const OWN_KEYS =
  "input:not([type=checkbox]), select, figure, .segmented, [role=tablist], [role=dialog], [role=menu], [role=menubar]";

/** Takes the keys away from the chart or the field, so that the arrows go from step to step. */
export function focusStep(): void {
  document.getElementById(BAR_ID)?.focus({ preventScroll: true });
}

function moveByKey(event: KeyboardEvent): void {
  const { key, target, altKey, ctrlKey, metaKey } = event;
  const by = MOVES[key];
  if (!by || altKey || ctrlKey || metaKey || (target instanceof Element && target.closest(OWN_KEYS))) return;
  event.preventDefault();
  moveStep(by);
}

export function StepBar({ step }: { step: number | null }) {
  const logged = useTraining(({ batch }) => (batch.value?.step === step ? batch.value.logged : null));
  useEffect(() => {
    window.addEventListener("keydown", moveByKey);
    return () => window.removeEventListener("keydown", moveByKey);
  }, []);
  return (
    <div id={BAR_ID} className="toolbar step-bar" tabIndex={-1}>
      <h2>Step</h2>
      <span className="actions">
        <IconButton
          icon={ChevronLeft}
          label="Previous step (←)"
          disabled={step === null}
          onClick={() => moveStep(-1)}
        />
        <Entry
          label="Step"
          placeholder="41,200"
          value={step === null ? "" : exact(step)}
          parse={parseCount}
          onCommit={(typed) => {
            if (typed === null) return amendTraining({ step: null, row: null });
            showStep(typed);
            focusStep();
          }}
        />
        <IconButton icon={ChevronRight} label="Next step (→)" disabled={step === null} onClick={() => moveStep(1)} />
      </span>
      {logged && <span className="clipped">{loggedLine(logged)}</span>}
    </div>
  );
}
