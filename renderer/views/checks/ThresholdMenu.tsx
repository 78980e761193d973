import { SlidersHorizontal } from "lucide-react";
import { Popover } from "radix-ui";
import { useState } from "react";
import type { Threshold } from "../../../main/contract/index.ts";
import { parseCount } from "../../../main/presentation/count.ts";

type Changes = Record<string, number>;

interface Props {
  /** Only a finished validation lists them. */
  listed: Threshold[] | undefined;
  changed: Changes;
  onChange(changed: Changes): void;
}

export function ThresholdMenu({ listed, changed, onChange }: Props) {
  const [known, setKnown] = useState(listed);
  const [resets, setResets] = useState(0);
  if (listed && !known) setKnown(listed);
  const count = Object.keys(changed).length;

  function reset(): void {
    onChange({});
    setResets(resets + 1);
  }

  function change({ name, default: usual }: Threshold, value: number): void {
    const { [name]: _, ...others } = changed;
    onChange(value === usual ? others : { ...others, [name]: value });
  }

  return (
    <Popover.Root>
      <Popover.Trigger disabled={!known} title={known ? undefined : "They can be changed once a run has finished"}>
        <SlidersHorizontal />
        Thresholds{count > 0 && ` (${count})`}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content className="thresholds popup" aria-label="Thresholds" sideOffset={4} collisionPadding={8}>
          <div key={resets}>
            {known?.map((it) => (
              <ThresholdField
                key={it.name}
                threshold={it}
                value={changed[it.name]}
                onChange={(value) => change(it, value)}
              />
            ))}
          </div>
          <footer className="actions">
            <span className="muted">Changes apply to the next run.</span>
            <button type="button" className="push" disabled={count === 0} onClick={reset}>
              Restore defaults
            </button>
          </footer>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

/** Anything but a number in range counts as the default. */
function ThresholdField(props: { threshold: Threshold; value: number | undefined; onChange(value: number): void }) {
  const { name, meaning, least, most, default: usual } = props.threshold;
  const [valid, setValid] = useState(true);
  return (
    <label>
      <span>
        <code className="strong">{name}</code>
        <span className="muted">
          {valid ? meaning.replaceAll("`", "") : `Enter a number from ${least} to ${most}, or ${usual} is used.`}
        </span>
      </span>
      <input
        defaultValue={props.value ?? usual}
        placeholder={String(usual)}
        aria-invalid={!valid}
        onChange={({ target }) => {
          const typed = target.value.trim() === "" ? usual : (parseCount(target.value) ?? Number(target.value));
          const isInRange = typed >= least && typed <= most;
          setValid(isInRange);
          props.onChange(isInRange ? typed : usual);
        }}
      />
    </label>
  );
}
