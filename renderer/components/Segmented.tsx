import "./segmented.css";
import { ToggleGroup } from "radix-ui";

interface Props<T extends string> {
  label: string;
  /** Titles by value. */
  options: Record<T, string>;
  value: T;
  onChange(value: T): void;
}

/** One of a few choices, all on screen. */
export function Segmented<T extends string>({ label, options, value, onChange }: Props<T>) {
  return (
    <ToggleGroup.Root
      type="single"
      className="segmented"
      aria-label={label}
      value={value}
      onValueChange={(next) => next && onChange(next as T)}
    >
      {Object.entries<string>(options).map(([option, title]) => (
        <ToggleGroup.Item key={option} value={option}>
          {title}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
