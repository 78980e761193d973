import { FileQuestion, LoaderCircle } from "lucide-react";
import { memo } from "react";
import type { Preview, PreviewDocument } from "../../../main/contract/index.ts";
import { byteSize, compact, counted, exact } from "../../../main/contract/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Figures } from "../../components/Figures.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import { pathName } from "../../components/path-name.ts";
import { type Draft, dismissJobFailure, editDraft } from "../../store/draft.ts";
import { toCells } from "../../tokens/cells.ts";
import { TokenSpan } from "../../tokens/TokenSpan.tsx";
import { blockingProblem } from "./problem.ts";

const NAMED_IGNORED = 3;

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

function Estimate({ estimate }: { estimate: NonNullable<Preview["estimate"]> }) {
  const [about, detail] = estimate.exact ? ["", "exact"] : ["≈ ", "estimated from a sample"];
  // More digits would claim a precision that a sample does not have.
  const round = (value: number): number => (estimate.exact ? value : Number(value.toPrecision(2)));
  const count = (value: number): string => about + compact(round(value));
  return (
    <Figures
      figures={[
        { label: "Documents", value: count(estimate.documents), detail },
        { label: "Tokens", value: count(estimate.tokens), detail },
        { label: "Size of the tokens", value: about + byteSize(round(estimate.outputBytes)), detail },
      ]}
    />
  );
}

function Notices({ draft }: { draft: Draft }) {
  const { preview, failure, options } = draft;
  const problem = blockingProblem(draft);
  const ignored = preview?.ignored ?? [];
  const asked = failure?.code === "output-exists" && !options.overwrite;
  return (
    <>
      {failure?.code === "cancelled" && (
        <Banner status="note" title="The job was cancelled." onDismiss={dismissJobFailure} />
      )}
      {failure && failure.code !== "cancelled" && !asked && failure.message !== problem?.message && (
        <FailureBanner failure={failure} onDismiss={dismissJobFailure} />
      )}
      {problem && (
        <FailureBanner failure={problem}>
          <button type="button" onClick={() => editDraft({})}>
            Check again
          </button>
        </FailureBanner>
      )}
      {preview?.warnings.map((warning) => (
        <Banner key={warning} status="warning" title={warning} />
      ))}
      {ignored.length > 0 && (
        <Banner
          status="note"
          title={`${counted(ignored.length, "file")} will be left out.`}
          details={[
            ...ignored.slice(0, NAMED_IGNORED).map(({ file, reason }) => `${file}: ${reason}`),
            ...(ignored.length > NAMED_IGNORED ? [`and ${exact(ignored.length - NAMED_IGNORED)} more`] : []),
          ]}
        />
      )}
    </>
  );
}

export function PreviewPane({ draft }: { draft: Draft }) {
  const { preview, stale } = draft;
  const documents = preview?.documents ?? [];
  return (
    <>
      {preview?.estimate && <Estimate estimate={preview.estimate} />}
      <Notices draft={draft} />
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
