// The fields of every form that cuts new shards.
import type { OutputFormat } from "../../../main/contract/index.ts";
import { OUTPUT_FORMAT_WORDING, OUTPUT_FORMATS } from "../../../main/presentation/writing.ts";
import { Choice } from "../../components/Choice.tsx";
import { CountField } from "./fields.tsx";

interface Props<Value> {
  value: Value;
  onChange(value: Value): void;
}

export function ShardFormat({ value, onChange }: Props<OutputFormat>) {
  return (
    <Choice
      label="Shard format"
      hint={OUTPUT_FORMAT_WORDING[value].use}
      value={value}
      options={OUTPUT_FORMATS.map((format) => [format, OUTPUT_FORMAT_WORDING[format].title])}
      onChange={onChange}
    />
  );
}

export function ShardSize({ value, onChange }: Props<number>) {
  const hint = "A shard closes after the document that fills it.";
  return <CountField label="Shard size, in tokens" hint={hint} value={value} min={1} onChange={onChange} />;
}
