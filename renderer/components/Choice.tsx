import type { ReactNode } from "react";
import { Field } from "../screens/tokenize/fields.tsx";

interface Props<T extends string> {
  label: string;
  hint?: ReactNode;
  /** Each value with its title. */
  options: ReadonlyArray<readonly [T, string]>;
  value: T;
  disabled?: boolean;
  onChange(value: T): void;
}

/** A field with a list to choose from. */
export function Choice<T extends string>({ label, hint, options, value, disabled, onChange }: Props<T>) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <select {...control} value={value} disabled={disabled} onChange={({ target }) => onChange(target.value as T)}>
          {options.map(([option, title]) => (
            <option key={option} value={option}>
              {title}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
