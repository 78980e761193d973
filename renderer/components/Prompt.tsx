import { type ReactNode, useEffect, useId, useRef } from "react";

interface Props {
  title: string;
  /** The words on the button that sends the form. */
  action: string;
  wide?: boolean;
  /** Without it, there is nothing to decide, and the one button closes it. */
  onSubmit?(): void;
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
          if (onSubmit) onSubmit();
          else dialog.current?.close();
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <div className="actions">
          <span className="push" />
          {onSubmit && (
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
          )}
          <button type="submit" className="primary">
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
