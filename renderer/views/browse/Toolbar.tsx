import { ChevronDown, ChevronUp, Pilcrow, Shuffle } from "lucide-react";
import { ToggleGroup } from "radix-ui";
import { useEffect, useState } from "react";
import type { DocumentPlace } from "../../../main/contract/index.ts";
import { counted, exact } from "../../../main/presentation/wording.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { MODES, type Mode, toggleWhitespace, useAppearance } from "../../store/appearance.ts";
import type { Dataset } from "../../store/dataset.ts";
import { locate, nextDocument, previousDocument, randomDocument } from "../../store/documents.ts";
import { requestFocus, useNavigation } from "../../store/navigation.ts";
import { GoTo } from "./GoTo.tsx";

const TITLES: Record<Mode, string> = { tokens: "Tokens", text: "Text", ids: "Ids" };

/** Asks again only when the focus leaves the document, or a scan has ended and may have numbered it. */
function CurrentDocument({ dataset }: { dataset: Dataset }) {
  const [known, setKnown] = useState<{ place: DocumentPlace | null; scanned: boolean } | "asking">();
  const [label, setLabel] = useState("");
  const scanned = dataset.validation !== null;
  const outdated = useNavigation(({ focus }) => {
    if (known === undefined || known === "asking") return known === undefined;
    const { place } = known;
    return known.scanned !== scanned || (place !== null && (focus < place.at || focus >= place.at + place.tokens));
  });
  useEffect(() => {
    if (!outdated || dataset.lost) return;
    setKnown("asking");
    void locate(dataset, useNavigation.getState().focus).then((outcome) => {
      const place = outcome.ok ? outcome.value : null;
      const number = place?.document == null ? "" : ` ${exact(place.document)}`;
      setKnown({ place, scanned });
      setLabel(place ? `Document${number} · ${counted(place.tokens, "token")}` : "");
    });
  }, [outdated, dataset, scanned]);
  return (
    <span className="muted clipped" data-testid="document">
      {label}
    </span>
  );
}

export function Toolbar({ dataset, mode }: { dataset: Dataset; mode: Mode }) {
  const { tokenizer, separator, indexed, id } = dataset.info;
  const whitespace = useAppearance((state) => state.whitespace);
  return (
    <div className="toolbar browse-tools">
      <div className="tool-group">
        <ToggleGroup.Root type="single" className="tool-group" aria-label="Show as" value={mode} disabled={!tokenizer}>
          {MODES.map((mode) => (
            <ToggleGroup.Item
              key={mode}
              value={mode}
              className="quiet"
              onClick={() => useAppearance.setState({ mode })}
            >
              {TITLES[mode]}
            </ToggleGroup.Item>
          ))}
        </ToggleGroup.Root>
        <IconButton
          icon={Pilcrow}
          label="Show whitespace"
          pressed={whitespace}
          disabled={mode === "ids"}
          onClick={toggleWhitespace}
        />
      </div>
      {separator === null && !indexed ? (
        <button type="button" className="link" onClick={() => requestFocus("separator")}>
          Set a separator to see documents…
        </button>
      ) : (
        <>
          <div className="tool-group">
            <IconButton icon={ChevronUp} label="Previous document" onClick={previousDocument} />
            <IconButton icon={ChevronDown} label="Next document" onClick={nextDocument} />
            <IconButton icon={Shuffle} label="Random document" onClick={randomDocument} />
          </div>
          <CurrentDocument key={id} dataset={dataset} />
        </>
      )}
      <GoTo dataset={dataset} />
    </div>
  );
}
