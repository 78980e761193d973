import { type ReactNode, useEffect, useState } from "react";
import type { EncodedText, EncodeOptions, Outcome } from "../../../main/contract/index.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { exact } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Figures } from "../../components/Figures.tsx";
import { TokenizerMenu } from "../../components/TokenizerMenu.tsx";
import { EncodedTokens } from "./EncodedTokens.tsx";

const TYPING_PAUSE_MS = 40;

interface Props extends EncodeOptions {
  label: string;
  onChoose(tokenizer: string): void;
  /** Buttons beside the tokenizer's name. */
  children: ReactNode;
}

/** The text under one tokenizer. */
export function Encoding({ label, tokenizer, text, specialText, onChoose, children }: Props) {
  const [outcome, setOutcome] = useState<Outcome<EncodedText> | null>(null);

  useEffect(() => {
    const superseded = new AbortController();
    const { signal } = superseded;
    const timer = setTimeout(async () => {
      const outcome = await call("encode", { tokenizer, text, specialText }, { signal });
      if (!signal.aborted) setOutcome(outcome);
    }, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      superseded.abort();
    };
  }, [tokenizer, text, specialText]);

  const encoded = outcome?.ok ? outcome.value : null;
  const count = encoded?.tokens.ids.length ?? 0;
  return (
    <section className="stack" aria-label={label}>
      <div className="toolbar">
        <TokenizerMenu label={label} name={encoded?.tokenizer.name ?? pathName(tokenizer)} onChoose={onChoose} />
        {encoded && <span className="muted">{exact(encoded.tokenizer.vocabSize)} ids</span>}
        {children}
      </div>
      {outcome?.ok === false && <FailureBanner failure={outcome.failure} />}
      {encoded && (
        <>
          <Figures
            figures={[
              { label: "Tokens", value: exact(count), detail: `${exact(new Set(encoded.tokens.ids).size)} distinct` },
              {
                label: "Bytes per token",
                value: count > 0 ? (encoded.bytes / count).toFixed(2) : "–",
                detail: `${exact(encoded.bytes)} bytes of UTF-8`,
              },
            ]}
          />
          <EncodedTokens tokens={encoded.tokens} />
        </>
      )}
    </section>
  );
}
