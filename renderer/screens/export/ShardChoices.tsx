import type { ConvertFormat, Dtype } from "../../../main/contract/index.ts";
import { INTEGER_DTYPES } from "../../../main/presentation/reading.ts";
import { ask } from "../../client.ts";
import { Choice } from "../../components/Choice.tsx";
import type { ExportChoices } from "../../store/export.ts";
import { valueOrNotify } from "../../store/notice.ts";
import { Field, OptionalCountField } from "../tokenize/fields.tsx";

const ONLY_DTYPES: Partial<Record<ConvertFormat, Dtype[]>> = {
  llmc: ["uint16", "uint32"],
  megatron: ["uint16", "int32"],
  datatrove: ["uint16", "uint32"],
};

interface Props {
  choices: ExportChoices;
  onChange(change: Partial<ExportChoices>): void;
}

/** The options that apply only to trainers' formats. */
export function ShardChoices({
  choices: { format, outDtype, shardTokens, addSeparators, retokenize },
  onChange,
}: Props) {
  const dtypes = (ONLY_DTYPES[format] ?? INTEGER_DTYPES).map((dtype) => [dtype, dtype] as const);
  const retokenizeWith = (source: string): void =>
    onChange({ retokenize: source || null, outDtype: null, addSeparators: false });
  async function chooseTokenizer(): Promise<void> {
    const [source] = valueOrNotify(await ask("choose", { what: "tokenizer" })) ?? [];
    if (source !== undefined) retokenizeWith(source);
  }
  return (
    <>
      <div className="export-choices">
        <Choice
          label="Store ids as"
          options={[["", "Automatic"], ...dtypes]}
          value={outDtype ?? ""}
          disabled={retokenize !== null}
          onChange={(dtype) => onChange({ outDtype: dtype || null })}
        />
        <OptionalCountField
          label="Shard size, in tokens"
          placeholder={retokenize === null ? "One shard per file" : "As it was tokenized"}
          value={shardTokens}
          min={1}
          onChange={(shardTokens) => onChange({ shardTokens })}
        />
        <Choice
          label="Missing separators"
          options={[
            ["leave", "Leave them out"],
            ["add", "Add them"],
          ]}
          disabled={retokenize !== null}
          value={addSeparators || retokenize !== null ? "add" : "leave"}
          onChange={(choice) => onChange({ addSeparators: choice === "add" })}
        />
      </div>
      <Field label="Retokenize with" hint="A name, a file or a model's folder. The text is decoded and encoded again.">
        {(control) => (
          <div className="actions">
            <input
              {...control}
              placeholder="Keep the ids"
              value={retokenize ?? ""}
              onChange={({ target }) => retokenizeWith(target.value)}
            />
            <button type="button" onClick={() => void chooseTokenizer()}>
              Choose a file…
            </button>
          </div>
        )}
      </Field>
    </>
  );
}
