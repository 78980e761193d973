import "./playground.css";
import { Plus, X } from "lucide-react";
import { useMemo } from "react";
import { tokenizeDefaults } from "../../../main/contract/defaults.ts";
import { counted } from "../../../main/presentation/wording.ts";
import { ask } from "../../client.ts";
import type { Dataset } from "../../store/dataset.ts";
import { valueOrNotify } from "../../store/notice.ts";
import { useOpenPaths } from "../../store/open-paths.ts";
import { leavePlayground, usePlayground } from "../../store/playground.ts";
import { Encoding } from "./Encoding.tsx";

const update = usePlayground.setState;

export function Playground({ dataset }: { dataset: Dataset | null }) {
  const { text, first, second, parseSpecials } = usePlayground();
  const dropped = useOpenPaths((state) => state.waitingTokenizer);
  const tokenizer = first ?? dataset?.info.tokenizer?.source ?? dropped ?? tokenizeDefaults.tokenizer;
  const characters = useMemo(() => [...text].length, [text]);
  const input = { text: text.toWellFormed(), specialText: parseSpecials ? "parse" : "plain" } as const;

  /** The second pane starts with the built-in tokenizer, unless the first has it. Then the user must choose. */
  async function addSecond(): Promise<void> {
    const builtIn = tokenizeDefaults.tokenizer;
    const sources = tokenizer === builtIn ? valueOrNotify(await ask("choose", { what: "tokenizer" })) : [builtIn];
    update({ second: sources?.[0] ?? null });
  }

  return (
    <>
      <textarea
        className="playground-text"
        aria-label="Text to tokenize"
        placeholder="Type or paste some text"
        dir="auto"
        spellCheck={false}
        value={text}
        onChange={({ target }) => update({ text: target.value })}
      />
      <div className="toolbar playground-options">
        <span className="muted">{counted(characters, "character")}</span>
        <label className="actions push" title="Otherwise text such as <|endoftext|> is tokenized like any other.">
          <input
            type="checkbox"
            checked={parseSpecials}
            onChange={({ target }) => update({ parseSpecials: target.checked })}
          />
          Parse special tokens
        </label>
      </div>
      <div className="encodings">
        <Encoding {...input} label="First tokenizer" tokenizer={tokenizer} onChoose={(first) => update({ first })}>
          {second === null && (
            <button type="button" className="push" onClick={() => void addSecond()}>
              <Plus />
              Second tokenizer
            </button>
          )}
        </Encoding>
        {second !== null && (
          <Encoding {...input} label="Second tokenizer" tokenizer={second} onChoose={(second) => update({ second })}>
            <button
              type="button"
              className="quiet push"
              aria-label="Remove the second tokenizer"
              onClick={() => update({ second: null })}
            >
              <X />
            </button>
          </Encoding>
        )}
      </div>
    </>
  );
}

/** The playground with no dataset around it. */
export function PlaygroundScreen() {
  return (
    <div className="stack">
      <div className="titlebar">
        <h1>Playground</h1>
        <button type="button" className="quiet push" aria-label="Close the playground" onClick={leavePlayground}>
          <X />
        </button>
      </div>
      <Playground dataset={null} />
    </div>
  );
}
