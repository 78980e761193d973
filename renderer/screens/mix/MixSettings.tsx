import { type ReactNode, useState } from "react";
import { tokenizeDefaults } from "../../../main/contract/defaults.ts";
import { editMix, type MixForm } from "../../store/mix-form.ts";
import { OutputFolder } from "../export/fields.tsx";
import { CountField, Field, OptionalCountField } from "../tokenize/fields.tsx";
import { ShardFormat, ShardSize } from "../tokenize/shard-fields.tsx";

/** Its id, by which the weights in the table belong to it. */
export const MIX_FORM = "mix-settings";

interface Props {
  form: MixForm;
  isLocked: boolean;
  onSubmit(): void;
  /** The buttons. */
  children: ReactNode;
}

export function MixSettings({ form: { options, preview }, isLocked, onSubmit, children }: Props) {
  const format = options.format ?? preview?.format ?? tokenizeDefaults.format;
  const [isUnfolded] = useState(options.tokenizer !== null || options.separator !== null);
  const optional = (key: "tokenizer" | "separator") => ({
    value: options[key] ?? "",
    placeholder: "Each set's own",
    onChange: ({ target }: { target: HTMLInputElement }) => editMix({ [key]: target.value || null }),
  });
  return (
    <form
      id={MIX_FORM}
      className="settings"
      aria-label="Settings"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      <div className="settings-scroll">
        <fieldset disabled={isLocked}>
          <OptionalCountField
            label="Budget, in tokens"
            hint="For train, such as 10B. Each source's validation comes on top."
            placeholder="The most that repeats nothing"
            value={options.tokens}
            min={1}
            onChange={(tokens) => editMix({ tokens })}
          />
          <CountField
            label="Seed"
            hint="Chooses the documents and their order."
            value={options.seed}
            min={0}
            onChange={(seed) => editMix({ seed })}
          />
          <ShardFormat value={format} onChange={(format) => editMix({ format })} />
          <OutputFolder value={options.out} onChange={(out) => editMix({ out })} />
          <Field label="Name" hint="How the shards' names begin.">
            {(control) => (
              <input
                {...control}
                required
                value={options.name}
                onChange={({ target }) => editMix({ name: target.value })}
              />
            )}
          </Field>
          <ShardSize value={options.shardTokens} onChange={(shardTokens) => editMix({ shardTokens })} />
          <details open={isUnfolded}>
            <summary>More settings</summary>
            <Field label="Tokenizer" hint="For sets whose files name none. It must be that of all.">
              {(control) => <input {...control} {...optional("tokenizer")} />}
            </Field>
            <Field label="Separator token">{(control) => <input {...control} {...optional("separator")} />}</Field>
          </details>
        </fieldset>
      </div>
      <footer>{children}</footer>
    </form>
  );
}
