import { type ReactNode, useId, useState } from "react";
import { exact } from "../../../main/presentation/wording.ts";
import { parseCount } from "../../components/count.ts";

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
  least: number;
  onChange(value: number): void;
}

/** Half-typed text stays in the field, and stops the form from being sent. */
export function CountField({ label, hint, value, least, onChange }: CountProps) {
  const [text, setText] = useState(exact(value));
  const valid = (parseCount(text) ?? -1) >= least;
  const complaint = `Enter a whole number, ${least} or more.`;
  return (
    <Field label={label} hint={valid ? hint : complaint}>
      {(control) => (
        <input
          {...control}
          value={text}
          aria-invalid={!valid}
          onBlur={() => valid && setText(exact(value))}
          onChange={({ target }) => {
            const count = parseCount(target.value) ?? -1;
            setText(target.value);
            target.setCustomValidity(count >= least ? "" : complaint);
            if (count >= least) onChange(count);
          }}
        />
      )}
    </Field>
  );
}
