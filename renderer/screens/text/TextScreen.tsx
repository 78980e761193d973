import { ArrowLeft, FileX, LoaderCircle } from "lucide-react";
import { useEffect, useState } from "react";
import type { OpenTextOptions, Outcome, TextInfo } from "../../../main/contract/index.ts";
import { encodeCommand } from "../../../main/presentation/command.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { byteSize, visible } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { TokenizerMenu } from "../../components/TokenizerMenu.tsx";
import { TextStream } from "./TextStream.tsx";

/** A text file as the tokens of one document, with nothing written. */
export function TextScreen({ onBack, ...options }: OpenTextOptions & { onBack(): void }) {
  const { path, tokenizer, specialText } = options;
  const [opened, setOpened] = useState<{ outcome: Outcome<TextInfo>; signal: AbortSignal } | null>(null);
  // Positions count bytes, so the place holds under another tokenizer.
  const [place] = useState({ at: 0 });

  useEffect(() => {
    const lifetime = new AbortController();
    const { signal } = lifetime;
    const opening = call("open_text", { path, tokenizer, specialText });
    void opening.then((outcome) => signal.aborted || setOpened({ outcome, signal }));
    return () => {
      lifetime.abort();
      void opening.then((outcome) => void (outcome.ok && call("close_text", { text: outcome.value.id })));
    };
  }, [path, tokenizer, specialText]);

  function content() {
    if (!opened) return <Placeholder waiting icon={LoaderCircle} title="Opening" />;
    const { outcome, signal } = opened;
    if (!outcome.ok) return <FailureBanner failure={outcome.failure} />;
    if (outcome.value.bytes === 0) return <Placeholder icon={FileX} title="The file is empty" />;
    return <TextStream key={outcome.value.id} text={outcome.value} signal={signal} place={place} />;
  }

  const text = opened?.outcome.ok ? opened.outcome.value : null;
  return (
    <>
      <div className="titlebar">
        <button type="button" className="quiet" aria-label="Back to the form" onClick={onBack}>
          <ArrowLeft />
        </button>
        <h1 className="clipped" title={visible(path)}>
          <bdi>{pathName(path)}</bdi> as tokens
        </h1>
        <span className="muted">{text && `${byteSize(text.bytes)} · one document · nothing is written`}</span>
        <span className="actions push">
          <CopyCommand command={encodeCommand(options)} />
          <TokenizerMenu name={text?.tokenizer.name ?? pathName(tokenizer)} />
        </span>
      </div>
      {content()}
    </>
  );
}
