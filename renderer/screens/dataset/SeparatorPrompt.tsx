import { useState } from "react";
import { Prompt } from "../../components/Prompt.tsx";
import { type Dataset, reopenDataset } from "../../store/dataset.ts";
import { requestFocus } from "../../store/navigation.ts";
import { notify } from "../../store/notice.ts";

export function SeparatorPrompt({ dataset: { info, source } }: { dataset: Dataset }) {
  const [text, setText] = useState(source.separator ?? "");

  function apply(): void {
    requestFocus(null);
    notify(null);
    void reopenDataset({ separator: text || null });
  }

  return (
    <Prompt title="What separates the documents?" action="Apply" onSubmit={apply} onClose={() => requestFocus(null)}>
      <p className="muted">
        Give {info.tokenizer ? "a token or its id" : "an id"}, or leave it empty to detect it. The files are not
        changed.
      </p>
      <input
        className="separator-input"
        aria-label="Separator token"
        value={text}
        placeholder={info.separator === null ? "" : String(info.separator)}
        onChange={({ target }) => setText(target.value)}
      />
    </Prompt>
  );
}
