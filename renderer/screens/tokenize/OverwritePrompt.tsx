import { useEffect, useId, useRef } from "react";
import { visible } from "../../../main/presentation/wording.ts";

export function OverwritePrompt({ out, onReplace, onKeep }: { out: string; onReplace(): void; onKeep(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  useEffect(() => {
    dialog.current?.showModal();
  }, []);
  return (
    <dialog ref={dialog} className="prompt popup" aria-labelledby={title} onClose={onKeep}>
      <h2 id={title}>Replace the existing shards?</h2>
      <p className="muted">
        <bdi>{visible(out)}</bdi> already holds output. Replacing it cannot be undone.
      </p>
      <div className="actions">
        <button type="button" className="push" onClick={() => dialog.current?.close()}>
          Keep them
        </button>
        <button type="button" className="primary" onClick={onReplace}>
          Replace
        </button>
      </div>
    </dialog>
  );
}
