import "./tokenize.css";
import { ScanText, X } from "lucide-react";
import { useState } from "react";
import { byteSize, counted, visible } from "../../../main/contract/wording.ts";
import { pathName } from "../../components/path-name.ts";
import { type Draft, dismissJobFailure, startJob } from "../../store/draft.ts";
import { closeCurrent } from "../../store/intake.ts";
import { TextScreen } from "../text/TextScreen.tsx";
import { CommandLine } from "./CommandLine.tsx";
import { OverwritePrompt } from "./OverwritePrompt.tsx";
import { PreviewPane } from "./PreviewPane.tsx";
import { Settings } from "./Settings.tsx";

const FORMATS = { text: "plain text", jsonl: "JSONL", json: "JSON", csv: "CSV", parquet: "Parquet", arrow: "Arrow" };

export function TokenizeScreen({ draft }: { draft: Draft }) {
  const { options, preview, job, failure } = draft;
  const [first = "", ...others] = options.inputs;
  const contents = preview && [
    counted(preview.files, "file"),
    byteSize(preview.bytes),
    ...preview.formats.map((format) => FORMATS[format]),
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
          <button type="button" disabled={!!job} onClick={() => setBrowsing(true)}>
            <ScanText /> Browse as tokens
          </button>
        )}
        <button type="button" className="quiet push" aria-label="Close form" disabled={!!job} onClick={closeCurrent}>
          <X />
        </button>
      </div>
      <div className="split">
        <Settings draft={draft} />
        <div className="stack">
          <PreviewPane draft={draft} />
          <CommandLine options={options} />
        </div>
      </div>
      {failure?.code === "output-exists" && !options.overwrite && (
        <OverwritePrompt out={options.out} onReplace={() => void startJob(true)} onKeep={dismissJobFailure} />
      )}
    </>
  );
}
