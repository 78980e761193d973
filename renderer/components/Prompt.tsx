import { type ReactNode, useEffect, useId, useRef } from "react";

interface Props {
  title: string;
  /** The words on the button that sends the form. */
  action: string;
  wide?: boolean;
  onSubmit(): void;
  onClose(): void;
  children: ReactNode;
}

/** A small form over the window. */
export function Prompt({ title, action, wide, onSubmit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    dialog.current?.showModal();
  }, []);
  return (
    <dialog ref={dialog} className="prompt popup" data-wide={wide} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <div className="actions">
          <button type="button" className="push" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" className="primary">
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
