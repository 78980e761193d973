import "../tokenize/tokenize.css";
import "./mix.css";
import { FolderPlus, Layers, X } from "lucide-react";
import { useState } from "react";
import type { MixPreview } from "../../../main/contract/index.ts";
import { FOLDER_IN_USE, isPending, writesTo } from "../../../main/contract/jobs.ts";
import { mixCommand, trainerLine } from "../../../main/presentation/mixing.ts";
import { byteSize, counted, visible } from "../../../main/presentation/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { CopyButton } from "../../components/CopyButton.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { UnfinishedBanner } from "../../components/UnfinishedBanner.tsx";
import { copy } from "../../store/clipboard.ts";
import { useJobs } from "../../store/jobs.ts";
import { editMix, type MixForm, showMixForm, startMix } from "../../store/mix-form.ts";
import { chooseSource } from "../../store/mix-sources.ts";
import { closeCurrent } from "../../store/open-paths.ts";
import { CommandLine } from "../tokenize/CommandLine.tsx";
import { OverwritePrompt } from "../tokenize/OverwritePrompt.tsx";
import { MixSettings } from "./MixSettings.tsx";
import { SourceTable } from "./SourceTable.tsx";

function TrainerLine({ preview }: { preview: MixPreview }) {
  const blend = trainerLine(preview.sources);
  if (!blend) return null;
  return (
    <section className="trainer-line" aria-label={`${blend.trainer}'s configuration`}>
      <p>
        {blend.trainer} can also blend these sets by itself, with no mix. {blend.caveat}
      </p>
      <div className="command-line">
        <code>{visible(blend.line)}</code>
        <CopyButton label="Copy line" subject={blend.line} onCopy={() => copy(blend.line)} />
      </div>
    </section>
  );
}

export function MixScreen({ form }: { form: MixForm }) {
  const { options, preview, previewFailure, stale } = form;
  const [isAsking, setIsAsking] = useState(false);
  const pending = useJobs().jobs.filter(isPending);
  const isSent = pending.some(({ id }) => id === form.job);
  const isTaken = pending.some((job) => writesTo(job, options.out));
  const problem = isSent ? null : isTaken ? FOLDER_IN_USE : (previewFailure ?? preview?.problem);
  const unfinished = (!isTaken && preview?.unfinished) || null;
  const start = (): void => (preview?.outputExists ? setIsAsking(true) : startMix({}));
  const isBlocked = isSent || stale || !preview || Boolean(problem);
  const size =
    preview && !problem && `${counted(preview.tokens, "train token")} · about ${byteSize(preview.outputBytes)}`;

  return (
    <>
      <div className="titlebar">
        <h1>Mix sets</h1>
        <span className="muted clipped">{size}</span>
        <button type="button" className="quiet push" disabled={isSent} onClick={() => void chooseSource()}>
          <FolderPlus /> Add a set…
        </button>
        <button type="button" className="quiet" aria-label="Close form" onClick={closeCurrent}>
          <X />
        </button>
      </div>
      <div className="split">
        <MixSettings form={form} isLocked={isSent} onSubmit={() => (unfinished ? startMix({ resume: true }) : start())}>
          <button type="submit" className="primary" disabled={isBlocked}>
            {isSent ? "Mixing…" : unfinished ? "Resume" : pending.length > 0 ? "Add to queue" : "Mix"}
          </button>
          {unfinished && (
            <button type="button" disabled={isBlocked} onClick={start}>
              Start again
            </button>
          )}
        </MixSettings>
        <div className="stack">
          <div className="notices">
            {problem && (
              <FailureBanner failure={problem}>
                <button type="button" onClick={() => editMix({})}>
                  Check again
                </button>
              </FailureBanner>
            )}
            {unfinished && (
              <UnfinishedBanner unfinished={unfinished}>
                {mixCommand({ ...unfinished.options, out: options.out, resume: false }) !== mixCommand(options) && (
                  <button type="button" onClick={() => showMixForm(unfinished.options)}>
                    Restore its settings
                  </button>
                )}
              </UnfinishedBanner>
            )}
            {preview?.warnings.map((warning) => (
              <Banner key={warning} status="warning" title={warning} />
            ))}
          </div>
          {options.sets.length > 0 ? (
            <SourceTable form={form} isLocked={isSent} />
          ) : (
            <Placeholder
              icon={Layers}
              title="Drop the sets to mix"
              detail="Each folder of shards is one source. One source gives a sample or a shuffle."
            >
              <button type="button" onClick={() => void chooseSource()}>
                Choose a folder…
              </button>
            </Placeholder>
          )}
          {preview && !problem && <TrainerLine preview={preview} />}
          {options.sets.length > 0 && <CommandLine command={mixCommand({ ...options, resume: unfinished !== null })} />}
        </div>
      </div>
      {isAsking && (
        <OverwritePrompt
          out={options.out}
          onKeep={() => setIsAsking(false)}
          onReplace={() => {
            setIsAsking(false);
            startMix({ overwrite: true });
          }}
        />
      )}
    </>
  );
}
