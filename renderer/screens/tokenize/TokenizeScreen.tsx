import "./tokenize.css";
import { ScanText, X } from "lucide-react";
import { useState } from "react";
import { pathName } from "../../../main/presentation/path-name.ts";
import { byteSize, counted, visible } from "../../../main/presentation/wording.ts";
import { type Draft, dismissJobFailure, RESUMING, startJob } from "../../store/draft.ts";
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
  const [browsing, setBrowsing] = useState(false);
  const isOneText = others.length === 0 && preview?.files === 1 && preview.formats[0] === "text";
  if (browsing) {
    const { tokenizer, specialText } = options;
    return <TextScreen path={first} {...{ tokenizer, specialText }} onBack={() => setBrowsing(false)} />;
  }
  return (
    <>
      <div className="titlebar">
        <h1 className="clipped" title={visible(options.inputs.join("\n"))}>
          Tokenize <bdi>{pathName(first)}</bdi>
          {others.length > 0 && ` and ${others.length} more`}
        </h1>
        <span className="muted">{contents?.join(" · ")}</span>
        {isOneText && (
          <button type="button" disabled={pending !== null} onClick={() => setBrowsing(true)}>
            <ScanText /> Browse as tokens
          </button>
        )}
        <button
          type="button"
          className="quiet push"
          aria-label="Close form"
          title={pending ? "The job goes on" : undefined}
          onClick={closeCurrent}
        >
          <X />
        </button>
      </div>
      <div className="split">
        <Settings draft={draft} formState={formState} />
        <div className="stack">
          <PreviewPane draft={draft} formState={formState} />
          <CommandLine options={pending?.options ?? { ...options, ...(resumable && RESUMING) }} />
        </div>
      </div>
      {(asking || failure?.code === "output-exists") && (
        <OverwritePrompt out={options.out} onReplace={() => startJob({ overwrite: true })} onKeep={dismissJobFailure} />
      )}
    </>
  );
}
