import { useState } from "react";
import type { Failure } from "../../../main/contract/index.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import { openPlace } from "../../store/open-paths.ts";
import { parseLink } from "../../store/parse-link.ts";

export function LinkPrompt({ onClose }: { onClose(): void }) {
  const [text, setText] = useState("");
  const [failure, setFailure] = useState<Failure | null>(null);

  function open(): void {
    const outcome = parseLink(text);
    if (outcome.ok) {
      onClose();
      void openPlace(outcome.value);
    } else setFailure(outcome.failure);
  }

  return (
    <Prompt wide title="Open a link" action="Open" onSubmit={open} onClose={onClose}>
      <p className="muted">Paste what Edit &gt; Copy Link gave. The files have to be at the same paths here.</p>
      <input
        className="link-input"
        aria-label="Link"
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          setFailure(null);
        }}
      />
      {failure && <FailureBanner failure={failure} />}
    </Prompt>
  );
}
