import "./export.css";
import { useState } from "react";
import { convertCommand } from "../../../main/contract/command.ts";
import type { ConvertFormat, ConvertReport, Failure, Preset } from "../../../main/contract/index.ts";
import { holdsFloats } from "../../../main/contract/reading.ts";
import { byteSize, counted, percent, visible } from "../../../main/contract/wording.ts";
import { ask } from "../../client.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Choice } from "../../components/Choice.tsx";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { type ExportChoices, runExport, useExport } from "../../store/export.ts";
import { receive } from "../../store/intake.ts";
import { valueOrNotify } from "../../store/notice.ts";
import { Field } from "../tokenize/fields.tsx";

type Kind = ConvertFormat | "compressed";

const KINDS: Record<Kind, [title: string, hint: string]> = {
  compressed: ["Compressed stream", "zstd frames, which can still be browsed and checked in place."],
  stream: ["Stream", "The elements as they are, after a short header."],
  llmc: ["llm.c shards", "What llm.c and modded-nanogpt train on."],
  original: ["The original files", "Byte for byte what these streams were made from."],
};

const PRESETS: Array<[Preset, string]> = [
  ["default", "Default: chunks of 64 MiB"],
  ["fast", "Fast: chunks of 128 MiB"],
  ["low-memory", "Low memory: chunks of 1 MiB"],
];

interface Props {
  dataset: Dataset;
  choices: ExportChoices;
  failure: Failure | null;
}

export function ExportPrompt({ dataset, choices: proposed, failure }: Props) {
  const [edited, setEdited] = useState(proposed);
  const edit = (change: Partial<ExportChoices>): void => setEdited((choices) => ({ ...choices, ...change }));
  const { info } = dataset;
  const replaces = failure?.code === "output-exists" && edited.out === proposed.out;
  const choices = { ...edited, overwrite: replaces };
  const kind = choices.compress ? "compressed" : choices.format;
  const isOffered = (option: Kind): boolean =>
    option === "original" ? info.format === "stream" : option !== "llmc" || !holdsFloats(info);

  async function chooseFolder(): Promise<void> {
    const [out] = valueOrNotify(await ask("choose", { what: "output" })) ?? [];
    if (out !== undefined) edit({ out });
  }

  return (
    <Prompt
      wide
      title={`Export ${visible(info.name)}`}
      action={replaces ? "Replace" : "Export"}
      onSubmit={() => void runExport(dataset, choices)}
      onClose={() => useExport.setState({ form: null })}
    >
      <p className="muted">
        {counted(info.shards.length, "file")}, {byteSize(info.bytes)}. The originals are not changed.
      </p>
      <Choice
        label="Format"
        hint={KINDS[kind][1]}
        options={(Object.keys(KINDS) as Kind[]).filter(isOffered).map((option) => [option, KINDS[option][0]])}
        value={kind}
        onChange={(next) =>
          edit(
            next === "compressed"
              ? { format: "stream", compress: true }
              : { format: next, compress: false, preset: "default" },
          )
        }
      />
      {kind === "compressed" && (
        <Choice
          label="Preset"
          hint="Browsing decompresses a chunk at a time, so small chunks answer sooner."
          options={PRESETS}
          value={choices.preset}
          onChange={(preset) => edit({ preset })}
        />
      )}
      <Field label="Output folder">
        {(control) => (
          <div className="actions">
            <input {...control} required value={choices.out} onChange={({ target }) => edit({ out: target.value })} />
            <button type="button" onClick={() => void chooseFolder()}>
              Choose…
            </button>
          </div>
        )}
      </Field>
      {replaces && <Banner status="warning" title="This folder holds earlier output. Replacing it cannot be undone." />}
      {failure && failure.code !== "output-exists" && <FailureBanner failure={failure} />}
      <div className="export-command">
        <code className="muted">{visible(convertCommand(dataset.source, choices))}</code>
        <CopyCommand quiet command={convertCommand(dataset.source, choices)} />
      </div>
    </Prompt>
  );
}

export function ExportReport({ report: { out, shards, inputBytes, outputBytes } }: { report: ConvertReport }) {
  const dismiss = (): void => useExport.setState({ report: null });
  return (
    <Banner
      status="ok"
      title={`Exported ${counted(shards.length, "file")} to ${out}`}
      details={[`${byteSize(outputBytes)}, ${percent(outputBytes / inputBytes)} of ${byteSize(inputBytes)}.`]}
      onDismiss={dismiss}
    >
      <button type="button" onClick={() => void receive([out]).then(dismiss)}>
        Open
      </button>
    </Banner>
  );
}
