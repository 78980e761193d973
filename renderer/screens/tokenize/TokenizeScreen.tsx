import "./tokenize.css";
import { FilePlus, FolderPlus, ScanText, X } from "lucide-react";
import { useState } from "react";
import { tokenizeCommand } from "../../../main/presentation/command.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { byteSize, counted, visible } from "../../../main/presentation/wording.ts";
import { type Draft, dismissJobFailure, RESUMING, startJob } from "../../store/draft.ts";
import { chooseInputs } from "../../store/inputs.ts";
import { useJobs } from "../../store/jobs.ts";
import { closeCurrent } from "../../store/open-paths.ts";
import { TextScreen } from "../text/TextScreen.tsx";
import { CommandLine } from "./CommandLine.tsx";
import { formStateOf } from "./form-state.ts";
import { FORMAT_NAMES } from "./formats.ts";
import { OverwritePrompt } from "./OverwritePrompt.tsx";
import { PreviewPane } from "./PreviewPane.tsx";
import { Settings } from "./Settings.tsx";

export function TokenizeScreen({ draft }: { draft: Draft }) {
  const { options, preview, asking } = draft;
  const { jobs } = useJobs();
  const formState = formStateOf(draft, jobs);
  const { pending, failure, resumable } = formState;
  const [first = "", ...others] = options.inputs;
  const contents = preview && [
    counted(preview.files, "file"),
    byteSize(preview.bytes),
    ...preview.formats.map((format) => FORMAT_NAMES[format]),
  ];
  const [clicked, setClicked] = useState<string | null>(null);
  const chosen = preview?.inputs.find(({ file }) => file === clicked);
  const subject = chosen ?? (preview?.files === 1 ? preview.inputs[0] : undefined);
  const [browsed, setBrowsed] = useState<string | null>(null);
  if (browsed !== null) {
    const { tokenizer, specialText } = options;
    return <TextScreen path={browsed} {...{ tokenizer, specialText }} onBack={() => setBrowsed(null)} />;
  }
  return (
    <>
      <div className="titlebar">
        <h1 className="clipped" title={visible(options.inputs.join("\n"))}>
          Tokenize <bdi>{others.length > 0 ? counted(options.inputs.length, "input") : pathName(first)}</bdi>
        </h1>
        <span className="muted clipped">{contents?.join(" · ")}</span>
        {subject?.browsable && subject.format === "text" && (
          <button type="button" disabled={pending !== null} onClick={() => setBrowsed(subject.file)}>
            <ScanText /> Browse as tokens
          </button>
        )}
        <button
          type="button"
          className="quiet push"
          disabled={pending !== null}
          onClick={() => void chooseInputs("files")}
        >
          <FilePlus /> Add files…
        </button>
        <button type="button" className="quiet" disabled={pending !== null} onClick={() => void chooseInputs("folder")}>
          <FolderPlus /> Add folder…
        </button>
        <button
          type="button"
          className="quiet"
          aria-label="Close form"
          title={pending ? "Close the form. The job keeps running." : undefined}
          onClick={closeCurrent}
        >
          <X />
        </button>
      </div>
      <div className="split">
        <Settings draft={draft} formState={formState} />
        <div className="stack">
          <PreviewPane draft={draft} formState={formState} chosen={chosen?.file ?? null} onChoose={setClicked} />
          <CommandLine command={tokenizeCommand(pending?.options ?? { ...options, ...(resumable && RESUMING) })} />
        </div>
      </div>
      {(asking || failure?.code === "output-exists") && (
        <OverwritePrompt out={options.out} onReplace={() => startJob({ overwrite: true })} onKeep={dismissJobFailure} />
      )}
    </>
  );
}
