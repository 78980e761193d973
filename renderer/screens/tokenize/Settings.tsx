import { FolderOpen } from "lucide-react";
import type { InputFormat } from "../../../main/contract/index.ts";
import { exact, percent, visible } from "../../../main/contract/wording.ts";
import { pathName } from "../../components/path-name.ts";
import { TokenizerMenu } from "../../components/TokenizerMenu.tsx";
import { type Draft, editDraft, startJob } from "../../store/draft.ts";
import { choose } from "../../store/intake.ts";
import { CountField, Field } from "./fields.tsx";
import { blockingProblem } from "./problem.ts";

const INPUT_FORMATS: InputFormat[] = ["parquet", "jsonl", "text"];
const OFFERED_FIELDS = 12;

function FieldChoices({ fields }: { fields: string[] }) {
  return (
    <span className="field-choices">
      Found:
      {fields.slice(0, OFFERED_FIELDS).map((textField) => (
        <button key={textField} type="button" className="link" onClick={() => editDraft({ textField })}>
          <bdi className="clipped">{visible(textField)}</bdi>
        </button>
      ))}
      {fields.length > OFFERED_FIELDS && `and ${fields.length - OFFERED_FIELDS} more`}
    </span>
  );
}

export function Settings({ draft }: { draft: Draft }) {
  const { options, preview, job } = draft;
  const { formats = [], fields = [], tokenizer = null } = preview ?? {};
  const textInput = (key: "textField" | "splitOn" | "out" | "name") => ({
    value: options[key],
    onChange: (event: { target: HTMLInputElement }) => editDraft({ [key]: event.target.value }),
  });
  const replacing = options.overwrite ? "Its earlier shards will be replaced." : "It already holds shards.";
  const openIfAsking = (details: HTMLDetailsElement | null): void => {
    if (details && blockingProblem(draft)?.code === "unknown-separator") details.open = true;
  };

  return (
    <form
      className="settings"
      aria-label="Settings"
      onSubmit={(event) => {
        event.preventDefault();
        void startJob(options.overwrite);
      }}
    >
      <div className="settings-scroll">
        <fieldset disabled={job !== null}>
          <Field
            label="Tokenizer"
            hint={tokenizer && `${exact(tokenizer.vocabSize)} ids, stored as ${preview?.dtype ?? "…"}`}
          >
            {({ id }) => <TokenizerMenu id={id} name={tokenizer?.name ?? pathName(options.tokenizer)} />}
          </Field>
          {(formats.length === 0 || formats.some((format) => format !== "text")) && (
            <Field label="Text field" hint={fields.length > 0 && <FieldChoices fields={fields} />}>
              {(control) => <input {...control} {...textInput("textField")} />}
            </Field>
          )}
          {formats.includes("text") && (
            <Field label="Split documents on" hint="A text file without this marker is one document.">
              {(control) => <input {...control} {...textInput("splitOn")} />}
            </Field>
          )}
          <Field label="Output folder" hint={preview?.outputExists && replacing}>
            {(control) => (
              <div className="actions">
                <input {...control} {...textInput("out")} required title={visible(options.out)} />
                <button type="button" aria-label="Choose where to write" onClick={() => void choose("output")}>
                  <FolderOpen />
                </button>
              </div>
            )}
          </Field>
          <Field label="Name" hint={visible(`${options.name}_train_000000.bin and up`)}>
            {(control) => <input {...control} {...textInput("name")} required />}
          </Field>
          <CountField
            label="Shard size, in tokens"
            hint="A shard closes after the document that fills it."
            value={options.shardTokens}
            least={1}
            onChange={(shardTokens) => editDraft({ shardTokens })}
          />
          <CountField
            label="Validation split: one document in"
            hint={
              options.valEvery > 0
                ? `${percent(1 / options.valEvery)} of documents. 0 for none.`
                : "No validation shard."
            }
            value={options.valEvery}
            least={0}
            onChange={(valEvery) => editDraft({ valEvery })}
          />
          <details ref={openIfAsking}>
            <summary>More settings</summary>
            <Field
              label="Separator token"
              hint={`Written before each document. ${(options.separator === null && tokenizer?.separatorEvidence) || ""}`}
            >
              {(control) => (
                <input
                  {...control}
                  value={options.separator ?? ""}
                  placeholder={visible(preview?.separator?.text ?? "")}
                  onChange={({ target }) => editDraft({ separator: target.value || null })}
                />
              )}
            </Field>
            <Field label="Special tokens spelled out in a document">
              {(control) => (
                <select
                  {...control}
                  value={options.specialText}
                  onChange={({ target }) => editDraft({ specialText: target.value === "parse" ? "parse" : "plain" })}
                >
                  <option value="plain">Stay ordinary text</option>
                  <option value="parse">Become their ids</option>
                </select>
              )}
            </Field>
            <Field label="Input format">
              {(control) => (
                <select
                  {...control}
                  value={options.inputFormat ?? ""}
                  onChange={({ target }) =>
                    editDraft({ inputFormat: INPUT_FORMATS.find((format) => format === target.value) ?? null })
                  }
                >
                  <option value="">Detect for each file</option>
                  {INPUT_FORMATS.map((format) => (
                    <option key={format}>{format}</option>
                  ))}
                </select>
              )}
            </Field>
          </details>
        </fieldset>
      </div>
      <footer>
        <button type="submit" className="primary" disabled={job !== null || (!draft.stale && !!blockingProblem(draft))}>
          {job ? "Tokenizing…" : "Tokenize"}
        </button>
      </footer>
    </form>
  );
}
