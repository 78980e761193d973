import { useState } from "react";

interface Props<T> {
  label: string;
  placeholder: string;
  /** As text. Empty for none. */
  value: string;
  parse(text: string): T | null;
  /** With null when the field was emptied. */
  onCommit(value: T | null): void;
  className?: string;
}

/** A field that takes effect on Enter or when it is left, since a change may mean reading all the data. */
export function Entry<T>({ label, placeholder, value, parse, onCommit, className }: Props<T>) {
  const [typed, setTyped] = useState<string | null>(null);
  const isValid = !typed || parse(typed) !== null;
  function commit(): void {
    if (typed === null || !isValid) return;
    if (typed !== value) onCommit(typed === "" ? null : parse(typed));
    setTyped(null);
  }
  return (
    <input
      className={className}
      aria-label={label}
      title={label}
      aria-invalid={!isValid}
      placeholder={placeholder}
      spellCheck={false}
      value={typed ?? value}
      onChange={({ target }) => setTyped(target.value.toWellFormed())}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key !== "Enter") return;
        // In a form, the first Enter takes the field and the second sends the form.
        if (typed !== null) event.preventDefault();
        commit();
      }}
    />
  );
}
