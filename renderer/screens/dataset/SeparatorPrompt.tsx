import { useEffect, useId, useRef, useState } from "react";
import { type Dataset, reopenDataset } from "../../store/dataset.ts";
import { askFor } from "../../store/navigation.ts";
import { notify } from "../../store/notice.ts";

export function SeparatorPrompt({ dataset: { info, source } }: { dataset: Dataset }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const title = useId();
  const [text, setText] = useState(source.separator ?? "");
  useEffect(() => {
    dialog.current?.showModal();
  }, []);
  return (
    <dialog ref={dialog} className="prompt popup" aria-labelledby={title} onClose={() => askFor(null)}>
      <form
        className="separator-form"
        onSubmit={(event) => {
          event.preventDefault();
          dialog.current?.close();
          notify(null);
          void reopenDataset({ separator: text || null });
        }}
      >
        <h2 id={title}>What separates the documents?</h2>
        <p className="muted">
          Give {info.tokenizer ? "a token or its id" : "an id"}, or nothing to use the data's own. The files are not
          changed.
        </p>
        <input
          aria-label="Separator token"
          value={text}
          placeholder={info.separator === null ? "" : String(info.separator)}
          onChange={({ target }) => setText(target.value)}
        />
        <div className="actions">
          <button type="button" className="push" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" className="primary">
            Apply
          </button>
        </div>
      </form>
    </dialog>
  );
}
