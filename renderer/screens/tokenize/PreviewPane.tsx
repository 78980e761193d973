import { FileQuestion, LoaderCircle } from "lucide-react";
import { memo } from "react";
import type { PreviewDocument } from "../../../main/contract/index.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { counted } from "../../../main/presentation/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { Placeholder } from "../../components/Placeholder.tsx";
import type { Draft } from "../../store/draft.ts";
import { toCells } from "../../tokens/cells.ts";
import { TokenSpan } from "../../tokens/TokenSpan.tsx";
import { Estimates } from "./Estimates.tsx";
import type { FormState } from "./form-state.ts";
import { InputList } from "./InputList.tsx";
import { Notices } from "./Notices.tsx";
import { useShownPreview } from "./useShownPreview.ts";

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

/** The preview takes documents from the files in turn. */
function numberInFile(documents: PreviewDocument[], index: number): number {
  return documents.slice(0, index).filter(({ file }) => file === documents[index]?.file).length;
}

interface Props {
  draft: Draft;
  formState: FormState;
  /** The file that was chosen in the list of inputs. */
  chosen: string | null;
  onChoose(file: string | null): void;
}

export function PreviewPane({ draft, formState, chosen, onChoose }: Props) {
  const { options, preview } = draft;
  const { documents, problem, stale } = useShownPreview(draft, chosen);
  const hasSeveral = options.inputs.length > 1 || (preview?.files ?? 0) > 1;
  return (
    <>
      {preview?.estimate && (
        <Estimates
          estimate={preview.estimate}
          freeBytes={preview.freeBytes}
          shuffled={draft.options.shuffle !== null}
        />
      )}
      {hasSeveral && <InputList draft={draft} shown={chosen} locked={formState.pending !== null} onShow={onChoose} />}
      <Notices draft={draft} formState={formState} />
      {problem && documents.length === 0 && problem.message !== preview?.problem?.message && (
        <FailureBanner failure={problem} />
      )}
      {documents.length > 0 ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        <section className="documents" aria-label="First documents" aria-busy={stale} tabIndex={0}>
          {documents.map((document, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a document's place is its identity
            <Document key={index} document={document} number={numberInFile(documents, index)} />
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
