import { useState } from "react";
import type { Failure } from "../../../main/contract/index.ts";
import { documentsCommand } from "../../../main/presentation/cleaning.ts";
import { flag, shellWord } from "../../../main/presentation/command.ts";
import { counted } from "../../../main/presentation/wording.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import { Field } from "../../screens/tokenize/fields.tsx";
import type { Dataset } from "../../store/dataset.ts";
import { engineQuery } from "../../store/document-list.ts";
import { showNote } from "../../store/notice.ts";
import { runOperation } from "../../store/operation.ts";
import type { DocumentQuery } from "../../store/place.ts";

interface Props {
  dataset: Dataset;
  query: DocumentQuery;
  count: number;
  proposed: string;
  onClose(): void;
}

export function SavePrompt({ dataset, query, count, proposed, onClose }: Props) {
  const [out, setOut] = useState(proposed);
  const [ids, setIds] = useState(dataset.info.tokenizer === null);
  const [state, setState] = useState<Failure | "saving" | null>(null);
  if (state === "saving") return null;
  const overwrite = state?.code === "output-exists";

  async function save(): Promise<void> {
    setState("saving");
    const words = [...flag("--out", out), ...(ids ? ["--ids"] : [])].map(shellWord);
    const command = [documentsCommand(dataset.source, query.filter, query.flagging, query), ...words].join(" ");
    const params = { ...engineQuery(dataset, query), file: { out, ids, overwrite } };
    const outcome = await runOperation({ title: "Saving documents", command }, "export_documents", params, {
      lifetime: dataset.lifetime.signal,
    });
    if (outcome.ok) showNote(`Saved ${counted(count, "document")} to ${out}`);
    if (outcome.ok || outcome.failure.code === "cancelled") onClose();
    else setState(outcome.failure);
  }

  return (
    <Prompt
      wide
      title={`Save ${counted(count, "document")}`}
      action={overwrite ? "Replace" : "Save"}
      onSubmit={() => void save()}
      onClose={onClose}
    >
      <p className="muted">Each with its number, source, flags and text, in the order of the dataset.</p>
      <Field label="File" hint="A name that ends in .parquet gives Parquet, and any other JSONL.">
        {(control) => (
          <input
            {...control}
            required
            value={out}
            onChange={({ target }) => {
              setOut(target.value);
              setState(null);
            }}
          />
        )}
      </Field>
      <label className="actions choice-row">
        <input type="checkbox" checked={ids} onChange={({ target }) => setIds(target.checked)} />
        With their ids
      </label>
      {state &&
        (overwrite ? (
          <Banner status="warning" title="This file exists. Replacing it cannot be undone." />
        ) : (
          <FailureBanner failure={state} />
        ))}
    </Prompt>
  );
}
