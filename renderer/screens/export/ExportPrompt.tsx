import { useMemo, useState } from "react";
import { convertDefaults } from "../../../main/contract/defaults.ts";
import type { ConvertFormat, Failure, Preset } from "../../../main/contract/index.ts";
import { isPending } from "../../../main/contract/jobs.ts";
import { convertCommand } from "../../../main/presentation/command.ts";
import { holdsFloats } from "../../../main/presentation/reading.ts";
import { byteSize, counted, visible } from "../../../main/presentation/wording.ts";
import { OUTPUT_FORMAT_WORDING, OUTPUT_FORMATS } from "../../../main/presentation/writing.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Choice } from "../../components/Choice.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import { UnfinishedBanner } from "../../components/UnfinishedBanner.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { type ExportChoices, folderEnding, queueExport, resumeExport, useExport } from "../../store/export.ts";
import { useJobs } from "../../store/jobs.ts";
import { useUnfinished } from "../../store/unfinished.ts";
import { JobCommand, OutputFolder } from "./fields.tsx";
import { ShardChoices } from "./ShardChoices.tsx";

type Kind = ConvertFormat | "compressed";

const KINDS: Record<Kind, { title: string; use: string }> = {
  ...OUTPUT_FORMAT_WORDING,
  compressed: { title: "Compressed stream", use: "zstd frames, which can still be browsed and checked in place." },
  stream: { title: "Stream", use: "The elements as they are, after a short header." },
  original: { title: "The original files", use: "Byte for byte what these streams were made from." },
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
  // The fields keep their text, so they start anew when a choice of format clears them.
  const [resets, setResets] = useState(0);
  const edit = (change: Partial<ExportChoices>): void => setEdited((choices) => ({ ...choices, ...change }));
  const { info } = dataset;
  const queues = useJobs(({ jobs }) => jobs.some(isPending));
  const replaces = failure?.code === "output-exists" && edited.out === proposed.out;
  const choices = { ...edited, overwrite: replaces };
  const unfinished = useUnfinished(useMemo(() => [edited.out], [edited.out]));
  const kind = choices.compress ? "compressed" : choices.format;
  const isOffered = (option: Kind): boolean =>
    option === "original" ? info.format === "stream" : !(option in OUTPUT_FORMAT_WORDING && holdsFloats(info));

  /** If the folder's name ends in the old format's suffix, it gets the new one. */
  function chooseKind(next: Kind): void {
    const format = next === "compressed" ? "stream" : next;
    const ending = folderEnding(choices.format);
    const out = choices.out.endsWith(ending)
      ? choices.out.slice(0, -ending.length) + folderEnding(format)
      : choices.out;
    const retokenize = format in OUTPUT_FORMAT_WORDING ? choices.retokenize : null;
    setResets(resets + 1);
    setEdited({ ...convertDefaults, out, format, retokenize, compress: next === "compressed" });
  }

  /** Retokenizing keeps the format, unless the user has chosen one. */
  function editShards(change: Partial<ExportChoices>): void {
    const own = OUTPUT_FORMATS.find((format) => format === info.format);
    const out = edited.out.replace(new RegExp(`${folderEnding(edited.format)}$`), "-retokenized");
    edit(change.retokenize && own && edited === proposed ? { ...change, format: own, out } : change);
  }

  return (
    <Prompt
      wide
      title={`Export ${visible(info.name)}`}
      action={replaces ? "Replace" : queues ? "Add to queue" : "Export"}
      onSubmit={() => void queueExport(dataset, choices)}
      onClose={() => useExport.setState({ form: null })}
    >
      <p className="muted">
        {counted(info.shards.length, "file")}, {byteSize(info.bytes)}. The originals are not changed.
      </p>
      <Choice
        label="Format"
        hint={KINDS[kind].use}
        options={(Object.keys(KINDS) as Kind[]).filter(isOffered).map((option) => [option, KINDS[option].title])}
        value={kind}
        onChange={chooseKind}
      />
      {kind in OUTPUT_FORMAT_WORDING && <ShardChoices key={resets} choices={choices} onChange={editShards} />}
      {kind === "compressed" && (
        <Choice
          label="Preset"
          hint="Browsing decompresses a chunk at a time, so small chunks answer sooner."
          options={PRESETS}
          value={choices.preset}
          onChange={(preset) => edit({ preset })}
        />
      )}
      <OutputFolder value={choices.out} onChange={(out) => edit({ out })} />
      {unfinished?.method === "convert" && !unfinished.cleaning && (
        <UnfinishedBanner unfinished={unfinished}>
          <button
            type="button"
            title="With the settings that it began with"
            onClick={() => void resumeExport(unfinished)}
          >
            Resume
          </button>
        </UnfinishedBanner>
      )}
      {replaces && <Banner status="warning" title="This folder holds earlier output. Replacing it cannot be undone." />}
      {failure && failure.code !== "output-exists" && <FailureBanner failure={failure} />}
      <JobCommand command={convertCommand(dataset.source, choices)} />
    </Prompt>
  );
}
