import { X } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { EVERY_DOCUMENT } from "../../../main/contract/defaults.ts";
import type { DocumentText } from "../../../main/contract/index.ts";
import { exact, visible } from "../../../main/presentation/wording.ts";
import { FailureBanner } from "../../components/Banner.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { Segmented } from "../../components/Segmented.tsx";
import { useAnswer } from "../../components/useAnswer.ts";
import { tick, useCleaning } from "../../store/cleaning.ts";
import type { Dataset } from "../../store/dataset.ts";
import { engineQuery } from "../../store/document-list.ts";
import { showToken, useNavigation } from "../../store/navigation.ts";
import type { DocumentQuery } from "../../store/place.ts";
import { differences } from "./differences.ts";

const TICKS = { flags: "By its flags", remove: "Remove", keep: "Keep" };

function Text({ label, text, other }: { label: string; text: string; other: string | null }) {
  const stretches = useMemo(
    () => (other === null ? [{ text, differs: false }] : differences(text, other)),
    [text, other],
  );
  const pane = useRef<HTMLElement>(null);
  useEffect(() => {
    pane.current?.querySelector("mark")?.scrollIntoView({ block: "nearest" });
  }, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <section ref={pane} className="document-text" aria-label={label} tabIndex={0}>
      {other !== null && <h3 className="muted">{label}</h3>}
      <p dir="auto">
        {stretches.map(({ text, differs }, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: stretches have nothing else to go by
          differs ? <mark key={index}>{visible(text)}</mark> : visible(text),
        )}
      </p>
    </section>
  );
}

function Texts({ row, text, original, isCut }: DocumentText) {
  const originalLabel = `Its original, document ${exact(row.matches ?? 0)}${row.matchesOtherSet ? " of the other dataset" : ""}`;
  return (
    <>
      <div className="document-texts">
        <Text label={`Document ${exact(row.document)}`} text={text} other={original} />
        {original !== null && <Text label={originalLabel} text={original} other={text} />}
      </div>
      {isCut && <p className="table-foot muted">Only the first 32,768 tokens are shown.</p>}
    </>
  );
}

export function SelectedDocument({
  dataset,
  query,
  document,
}: {
  dataset: Dataset;
  query: DocumentQuery;
  document: number;
}) {
  const params = { ...engineQuery(dataset, { ...query, filter: EVERY_DOCUMENT }), document };
  const outcome = useAnswer("document_text", params, dataset.lifetime.signal);
  const isRemoved = useCleaning(({ ticks }) => ticks.get(document));
  const row = outcome?.ok ? outcome.value.row : null;
  return (
    <section className="selected-document" aria-label="Selected document">
      <div className="toolbar">
        <h2>Document {exact(document)}</h2>
        {row && (
          <button type="button" className="link" onClick={() => showToken(row.position, 1, { align: 0 })}>
            Show its tokens
          </button>
        )}
        <span className="muted push">When cleaning</span>
        <Segmented
          label="When cleaning"
          options={TICKS}
          value={isRemoved === undefined ? "flags" : isRemoved ? "remove" : "keep"}
          onChange={(choice) => tick(document, choice === "flags" ? null : choice === "remove")}
        />
        <IconButton icon={X} label="Close document" onClick={() => useNavigation.setState({ document: null })} />
      </div>
      {outcome &&
        (outcome.ok ? <Texts key={document} {...outcome.value} /> : <FailureBanner failure={outcome.failure} />)}
    </section>
  );
}
