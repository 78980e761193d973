import { useState } from "react";
import type { Dtype, ShardFormat } from "../../../main/contract/index.ts";
import { parseBytes } from "../../../main/presentation/count.ts";
import { DTYPES, parseShape, SHARD_FORMATS } from "../../../main/presentation/reading.ts";
import { Choice } from "../../components/Choice.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import { type Dataset, reopenDataset } from "../../store/dataset.ts";
import { requestFocus } from "../../store/navigation.ts";
import { CountField, Field } from "../tokenize/fields.tsx";

export function ReadAsPrompt({ dataset: { source, info } }: { dataset: Dataset }) {
  const [format, setFormat] = useState<ShardFormat | "">(source.readAs?.format ?? "");
  const [dtype, setDtype] = useState<Dtype>(source.readAs?.dtype ?? info.dtype ?? "uint16");
  const [offset, setOffset] = useState(source.readAs?.offset ?? 0);
  const [shape, setShape] = useState(source.readAs?.shape?.join(", ") ?? "");
  const isShape = (text: string): boolean => text.trim() === "" || parseShape(text) !== null;

  function apply(): void {
    requestFocus(null);
    const lengths = parseShape(shape);
    // An offset makes any file headerless, which a stream of frames is not.
    void reopenDataset({
      readAs: { dtype, ...(format && { format }), ...(offset > 0 && { offset }), ...(lengths && { shape: lengths }) },
    });
  }

  return (
    <Prompt title="What does the file hold?" action="Read" onSubmit={apply} onClose={() => requestFocus(null)}>
      <p className="muted">For a file with no header, or a bare stream of zstd frames. It is not changed.</p>
      <Choice<ShardFormat | "">
        label="Format"
        hint="With raw, a header is data and an index is ignored."
        options={[["", "By its content"], ...SHARD_FORMATS.map((name) => [name, name] as const)]}
        value={format}
        onChange={setFormat}
      />
      <Choice<Dtype>
        label="Element type"
        options={DTYPES.map((name) => [name, name])}
        value={dtype}
        onChange={setDtype}
      />
      <CountField
        label="Offset"
        hint="Bytes before the data."
        value={offset}
        min={0}
        parse={parseBytes}
        onChange={setOffset}
      />
      <Field label="Shape" hint="Such as 1024, 768. Leave it empty for one long row.">
        {(control) => (
          <input
            {...control}
            value={shape}
            aria-invalid={!isShape(shape)}
            onChange={({ target }) => {
              setShape(target.value);
              target.setCustomValidity(isShape(target.value) ? "" : "Enter lengths with commas between them.");
            }}
          />
        )}
      </Field>
    </Prompt>
  );
}
