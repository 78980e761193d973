import { FileQuestion, LoaderCircle } from "lucide-react";
import { memo } from "react";
import type { PreviewDocument } from "../../../main/contract/index.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { counted } from "../../../main/presentation/wording.ts";
import { Placeholder } from "../../components/Placeholder.tsx";
import type { Draft } from "../../store/draft.ts";
import { toCells } from "../../tokens/cells.ts";
import { TokenSpan } from "../../tokens/TokenSpan.tsx";
import { Estimates } from "./Estimates.tsx";
import type { FormState } from "./form-state.ts";
import { Notices } from "./Notices.tsx";

const Document = memo(function Document({ document, number }: { document: PreviewDocument; number: number }) {
  const { file, tokens, cut } = document;
  return (
    <article className="document">
      <header className="muted">
        <span className="strong">Document {number}</span>
        <bdi className="clipped">{pathName(file)}</bdi>
        <span className="push">{`${cut ? "first " : ""}${counted(tokens.ids.length, "token")}`}</span>
      </header>
      <p className="token-text">
        {toCells(tokens).map((cell, index) => [
          // biome-ignore lint/suspicious/noArrayIndexKey: the cells never change, and several may share a position
          <TokenSpan key={index} cell={cell} title={`id ${cell.ids.join(", ")}`} />,
          (cell.newline || cell.kind === "separator") && "\n",
        ])}
        {cut && <span className="muted"> …</span>}
      </p>
    </article>
  );
});

export function PreviewPane({ draft, formState }: { draft: Draft; formState: FormState }) {
  const { preview, stale } = draft;
  const documents = preview?.documents ?? [];
  return (
    <>
      {preview?.estimate && (
        <Estimates
          estimate={preview.estimate}
          freeBytes={preview.freeBytes}
          shuffled={draft.options.shuffle !== null}
        />
      )}
      <Notices draft={draft} formState={formState} />
      {documents.length > 0 ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        <section className="documents" aria-label="First documents" aria-busy={stale} tabIndex={0}>
          {documents.map((document, number) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a document's number is its identity
            <Document key={number} document={document} number={number} />
          ))}
        </section>
      ) : stale ? (
        <Placeholder waiting icon={LoaderCircle} title="Reading the first documents" />
      ) : (
        <Placeholder
          icon={FileQuestion}
          title="No documents to show"
          detail="They appear once the input can be read."
        />
      )}
    </>
  );
}
