import { useState } from "react";
import type { Dtype, ShardFormat } from "../../../main/contract/index.ts";
import { parseBytes } from "../../../main/presentation/count.ts";
import { DTYPES, overruledReading, parseShape, SHARD_FORMATS, takesDtype } from "../../../main/presentation/reading.ts";
import { Choice } from "../../components/Choice.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import { type Dataset, reopenDataset, useDataset } from "../../store/dataset.ts";
import { requestFocus } from "../../store/navigation.ts";
import { notify, showNote } from "../../store/notice.ts";
import { CountField, Field } from "../tokenize/fields.tsx";

const PAST_HEADER = "To read it another way, choose the format raw, and give the size of the header as the offset.";

export function ReadAsPrompt({ dataset: { source, info } }: { dataset: Dataset }) {
  const [format, setFormat] = useState<ShardFormat | "">(source.readAs?.format ?? "");
  const [dtype, setDtype] = useState<Dtype>(source.readAs?.dtype ?? info.dtype ?? "uint16");
  const [offset, setOffset] = useState(source.readAs?.offset ?? 0);
  const [shape, setShape] = useState(source.readAs?.shape?.join(", ") ?? "");
  const isShape = (text: string): boolean => text.trim() === "" || parseShape(text) !== null;

  async function apply(): Promise<void> {
    requestFocus(null);
    notify(null);
    const lengths = parseShape(shape);
    // An offset makes any file headerless, which a stream of frames is not.
    const readAs = {
      dtype,
      ...(format && { format }),
      ...(offset > 0 && { offset }),
      ...(lengths && { shape: lengths }),
    };
    const opened = (await reopenDataset({ readAs })) && useDataset.getState().dataset?.info;
    const overruled = opened && overruledReading(opened, readAs);
    if (overruled) showNote(`${overruled} ${PAST_HEADER}`, { label: "Read as…", run: () => requestFocus("read-as") });
  }

  return (
    <Prompt
      title="What does the file hold?"
      action="Read"
      onSubmit={() => void apply()}
      onClose={() => requestFocus(null)}
    >
      <p className="muted">
        {info.format && !takesDtype(info) && info.format !== "stream"
          ? `This is ${info.format} data, which states its own element type, ${info.dtype}. ${PAST_HEADER}`
          : "For a file with no header, or a bare stream of zstd frames."}{" "}
        The files are not changed.
      </p>
      <Choice<ShardFormat | "">
        label="Format"
        hint="The raw format reads any header as data and ignores index files."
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
