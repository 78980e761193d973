import { type FormEvent, useEffect, useId, useRef, useState } from "react";
import { createPortal } from "react-dom";
import type { Failure } from "../../main/contract/index.ts";
import { visible } from "../../main/presentation/wording.ts";
import { call, isServed } from "../client.ts";

/** Asks for a tokenizer by name, and stays up until that has loaded, since it may need downloading. */
export function TokenizerPrompt({ onChoose, onClose }: { onChoose(source: string): void; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [name, setName] = useState("");
  const [state, setState] = useState<Failure | "loading" | null>(null);
  useEffect(() => {
    dialog.current?.showModal();
  }, []);

  async function submit(event: FormEvent): Promise<void> {
    event.preventDefault();
    // React would hand the event on to a form around the menu, which starts a job.
    event.stopPropagation();
    setState("loading");
    const outcome = await call("tokenizer", { source: name.trim() });
    if (!dialog.current?.open) return;
    if (!outcome.ok) return setState(outcome.failure);
    dialog.current.close();
    onChoose(outcome.value.source);
  }

  const failure = state === "loading" ? null : state;
  return createPortal(
    <dialog ref={dialog} className="prompt popup" aria-labelledby={id} onClose={onClose}>
      <form className="tokenizer-prompt" onSubmit={(event) => void submit(event)}>
        <h2 id={id}>Tokenizer by name</h2>
        <p className="muted">
          A model on the Hugging Face Hub, a tiktoken encoding such as cl100k_base, or a path.{" "}
          {isServed ? "A name has to be in the server's cache." : "It is downloaded unless it is already cached."}
        </p>
        <input
          aria-labelledby={id}
          aria-invalid={failure !== null}
          placeholder="owner/model"
          spellCheck={false}
          required
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        {failure && <p role="alert">{visible(`${failure.message} ${failure.hint}`)}</p>}
        <div className="actions">
          <button type="button" className="push" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" className="primary" disabled={state === "loading"}>
            {state === "loading" ? "Loading…" : "Use it"}
          </button>
        </div>
      </form>
    </dialog>,
    document.body,
  );
}
