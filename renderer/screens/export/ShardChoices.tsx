import { useState } from "react";
import type { ConvertFormat, Dtype } from "../../../main/contract/index.ts";
import { INTEGER_DTYPES } from "../../../main/presentation/reading.ts";
import { Choice } from "../../components/Choice.tsx";
import { parseCount } from "../../components/count.ts";
import type { ExportChoices } from "../../store/export.ts";
import { Field } from "../tokenize/fields.tsx";

const ONLY_DTYPES: Partial<Record<ConvertFormat, Dtype[]>> = {
  llmc: ["uint16", "uint32"],
  megatron: ["uint16", "int32"],
  datatrove: ["uint16", "uint32"],
};

interface Props {
  choices: ExportChoices;
  onChange(change: Partial<ExportChoices>): void;
}

/** What only a trainer's format can be asked for. */
export function ShardChoices({ choices: { format, outDtype, addSeparators }, onChange }: Props) {
  const [size, setSize] = useState("");
  const isSize = (typed: string): boolean => typed.trim() === "" || (parseCount(typed) ?? 0) >= 1;
  const complaint = "Enter a whole number, or nothing.";
  const dtypes = (ONLY_DTYPES[format] ?? INTEGER_DTYPES).map((dtype) => [dtype, dtype] as const);
  return (
    <div className="export-choices">
      <Choice
        label="Store ids as"
        options={[["", "Automatic"], ...dtypes]}
        value={outDtype ?? ""}
        onChange={(dtype) => onChange({ outDtype: dtype || null })}
      />
      <Field label="Shard size, in tokens" hint={!isSize(size) && complaint}>
        {(control) => (
          <input
            {...control}
            value={size}
            placeholder="One for each file"
            aria-invalid={!isSize(size)}
            onChange={({ target }) => {
              setSize(target.value);
              target.setCustomValidity(isSize(target.value) ? "" : complaint);
              if (isSize(target.value)) onChange({ shardTokens: parseCount(target.value) || null });
            }}
          />
        )}
      </Field>
      <Choice
        label="Missing separators"
        options={[
          ["leave", "Leave them out"],
          ["add", "Add them"],
        ]}
        value={addSeparators ? "add" : "leave"}
        onChange={(choice) => onChange({ addSeparators: choice === "add" })}
      />
    </div>
  );
}
