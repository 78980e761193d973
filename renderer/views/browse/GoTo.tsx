import { useState } from "react";
import { exact } from "../../../main/presentation/wording.ts";
import { useRequestedFocus } from "../../components/useRequestedFocus.ts";
import type { Dataset } from "../../store/dataset.ts";
import { numbered, showDocument } from "../../store/documents.ts";
import { showToken } from "../../store/navigation.ts";
import { parseDestination } from "./destination.ts";

export function GoTo({ dataset }: { dataset: Dataset }) {
  const input = useRequestedFocus<HTMLInputElement>("position");
  const [refusal, setRefusal] = useState<string | null>(null);
  const { tokens } = dataset.info;

  async function go(text: string): Promise<void> {
    const destination = parseDestination(text, tokens);
    if (!destination) setRefusal("Enter a position such as 1,234, a document such as doc 12, or 0% to 100%");
    else if (destination.kind === "document") {
      const outcome = await numbered(dataset, destination.number);
      // Counting up to a far document takes a while, and the user may have asked for another since.
      if (input.current?.value !== text || dataset.lifetime.signal.aborted) return;
      if (outcome.ok) showDocument(outcome.value);
      else setRefusal(outcome.failure.message);
    } else if (destination.number < tokens) showToken(destination.number);
    else setRefusal(`Enter a position from 0 to ${exact(tokens - 1)}`);
  }

  return (
    <form
      className="go-to"
      onSubmit={(event) => {
        event.preventDefault();
        void go(input.current?.value ?? "");
      }}
    >
      <input
        ref={input}
        aria-label="Go to token, document or percentage"
        aria-invalid={refusal !== null}
        placeholder="Go to 1,234, doc 12 or 50%"
        onChange={() => setRefusal(null)}
        onKeyDown={({ key }) => key === "Escape" && setRefusal(null)}
        onBlur={() => setRefusal(null)}
      />
      {refusal && (
        <span className="refusal popup" role="alert">
          {refusal}
        </span>
      )}
    </form>
  );
}
