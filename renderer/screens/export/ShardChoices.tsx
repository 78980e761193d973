import type { ConvertFormat, Dtype } from "../../../main/contract/index.ts";
import { INTEGER_DTYPES } from "../../../main/presentation/reading.ts";
import { Choice } from "../../components/Choice.tsx";
import type { ExportChoices } from "../../store/export.ts";
import { OptionalCountField } from "../tokenize/fields.tsx";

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
export function ShardChoices({ choices: { format, outDtype, shardTokens, addSeparators }, onChange }: Props) {
  const dtypes = (ONLY_DTYPES[format] ?? INTEGER_DTYPES).map((dtype) => [dtype, dtype] as const);
  return (
    <div className="export-choices">
      <Choice
        label="Store ids as"
        options={[["", "Automatic"], ...dtypes]}
        value={outDtype ?? ""}
        onChange={(dtype) => onChange({ outDtype: dtype || null })}
      />
      <OptionalCountField
        label="Shard size, in tokens"
        placeholder="One shard per file"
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
        value={addSeparators ? "add" : "leave"}
        onChange={(choice) => onChange({ addSeparators: choice === "add" })}
      />
    </div>
  );
}
