import { type ReactNode, useId, useState } from "react";
import { parseCount } from "../../../main/presentation/count.ts";
import { exact } from "../../../main/presentation/wording.ts";

interface Control {
  id: string;
  "aria-describedby": string;
}

export function Field(props: { label: string; hint?: ReactNode; children: (control: Control) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {props.children({ id, "aria-describedby": `${id}-hint` })}
      <div id={`${id}-hint`} className="field-hint muted">
        {props.hint}
      </div>
    </div>
  );
}

interface CountProps {
  label: string;
  hint: string;
  value: number;
  min: number;
  /** For a number that is not a plain count. */
  parse?(text: string): number | null;
  onChange(value: number): void;
}

/** Half-typed text stays in the field, and stops the form from being sent. */
export function CountField({ label, hint, value, min, parse = parseCount, onChange }: CountProps) {
  const [text, setText] = useState(exact(value));
  const valid = (parse(text) ?? -1) >= min;
  const complaint = `Enter a whole number, ${min} or more.`;
  return (
    <Field label={label} hint={valid ? hint : complaint}>
      {(control) => (
        <input
          {...control}
          value={text}
          aria-invalid={!valid}
          onBlur={() => valid && setText(exact(value))}
          onChange={({ target }) => {
            const count = parse(target.value) ?? -1;
            setText(target.value);
            target.setCustomValidity(count >= min ? "" : complaint);
            if (count >= min) onChange(count);
          }}
        />
      )}
    </Field>
  );
}

interface OptionalCountProps extends Omit<CountProps, "hint" | "value" | "parse" | "onChange"> {
  hint?: string;
  /** What an empty field means. */
  placeholder: string;
  value: number | null;
  onChange(value: number | null): void;
}

/** Like `CountField`, but an empty field gives null. */
export function OptionalCountField({ label, hint, placeholder, value, min, onChange }: OptionalCountProps) {
  const [text, setText] = useState(String(value ?? ""));
  const isValid = (typed: string): boolean => typed.trim() === "" || (parseCount(typed) ?? -1) >= min;
  const complaint = `Enter a whole number${min > 0 ? ` of ${min} or more` : ""}, or leave it empty. 100k, 2.5M and 10B count too.`;
  return (
    <Field label={label} hint={isValid(text) ? hint : complaint}>
      {(control) => (
        <input
          {...control}
          value={text}
          placeholder={placeholder}
          aria-invalid={!isValid(text)}
          onChange={({ target }) => {
            setText(target.value);
            target.setCustomValidity(isValid(target.value) ? "" : complaint);
            if (isValid(target.value)) onChange(parseCount(target.value));
          }}
        />
      )}
    </Field>
  );
}
