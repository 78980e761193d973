import { FileInput } from "lucide-react";
import { useEffect, useState } from "react";
import type { DocumentSource, Outcome } from "../../../main/contract/index.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { exact, visible } from "../../../main/presentation/wording.ts";
import { call } from "../../client.ts";
import { CopyButton } from "../../components/CopyButton.tsx";
import { copy } from "../../store/clipboard.ts";
import type { Dataset } from "../../store/dataset.ts";
import { useNavigation } from "../../store/navigation.ts";
import { Lookup } from "./Lookup.tsx";

function Answer({ dataset: { info, lifetime } }: { dataset: Dataset }) {
  const selected = useNavigation(({ selection }) => selection !== null);
  const at = useNavigation(({ selection, focus }) => selection?.head.at ?? focus);
  const [outcome, setOutcome] = useState<Outcome<DocumentSource> | null>(null);
  useEffect(() => {
    let live = true;
    void call("source", { dataset: info.id, at }, lifetime).then((answer) => live && setOutcome(answer));
    return () => {
      live = false;
    };
  }, [info, lifetime, at]);

  if (!outcome) return null;
  if (!outcome.ok) {
    const { code, message, hint } = outcome.failure;
    return (
      <>
        <p className="strong">The source of this document is not known</p>
        <p className="muted">
          {code === "not-found"
            ? "Shards hold only tokens. Shardscope knows sources for the ones that it wrote, while shardscope.json and shardscope.sources lie beside them."
            : visible(hint)}
        </p>
        <p className="muted">{visible(message)}</p>
      </>
    );
  }
  const { file, unit, line } = outcome.value;
  const place = `${file}:${line}`;
  return (
    <>
      <p className="muted">The document {selected ? "of the selected token" : `at token ${exact(at)}`} came from</p>
      <p className="strong">
        <bdi>{pathName(file)}</bdi>, {unit} {exact(line)}
      </p>
      <bdi className="muted">{visible(file)}</bdi>
      <CopyButton label={`Copy path and ${unit}`} subject={place} onCopy={() => copy(place)} />
    </>
  );
}

/** The input file and record of the selected token's document, or else of the one being read. */
export function Source({ dataset }: { dataset: Dataset }) {
  return (
    <Lookup icon={FileInput} name="Source">
      <Answer dataset={dataset} />
    </Lookup>
  );
}
