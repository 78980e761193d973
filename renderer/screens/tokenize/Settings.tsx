import { FolderOpen } from "lucide-react";
import type { Preview } from "../../../main/contract/index.ts";
import { isPending } from "../../../main/contract/jobs.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { exact, visible } from "../../../main/presentation/wording.ts";
import { Choice } from "../../components/Choice.tsx";
import { TokenizerMenu } from "../../components/TokenizerMenu.tsx";
import { type Draft, editDraft, RESUMING, startJob } from "../../store/draft.ts";
import { appendTo } from "../../store/inputs.ts";
import { useJobs } from "../../store/jobs.ts";
import { choose } from "../../store/open-paths.ts";
import { DocumentMarks } from "./DocumentMarks.tsx";
import { Field } from "./fields.tsx";
import type { FormState } from "./form-state.ts";
import { MoreSettings } from "./MoreSettings.tsx";
import { ShardFormat, ShardSize } from "./shard-fields.tsx";
import { ValidationSplit } from "./ValidationSplit.tsx";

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

function shardNames({ firstFile, soleFile }: Preview): string {
  return soleFile ? `${soleFile} if one shard holds it, or else ${firstFile} and up` : `${firstFile} and up`;
}

export function Settings({ draft, formState }: { draft: Draft; formState: FormState }) {
  const { options, preview } = draft;
  const { pending, failure, problem, resumable } = formState;
  const queues = useJobs(({ jobs }) => jobs.some(isPending));
  const { formats = [], fields = [], tokenizer = null, appendable = null } = preview ?? {};
  const textInput = (key: "textField" | "splitOn" | "out" | "name") => ({
    value: options[key],
    onChange: (event: { target: HTMLInputElement }) => editDraft({ [key]: event.target.value }),
  });
  const replacing = options.overwrite ? "Its earlier shards will be replaced." : "It already holds shards.";
  const blocked = pending !== null || (!draft.stale && problem !== null);
  const start = resumable ? "Resume" : queues ? "Add to queue" : options.append ? "Append" : "Tokenize";

  return (
    <form
      className="settings"
      aria-label="Settings"
      onSubmit={(event) => {
        event.preventDefault();
        const afresh = (event.nativeEvent as SubmitEvent).submitter?.getAttribute("name") === "afresh";
        startJob(resumable && !afresh ? RESUMING : {});
      }}
    >
      <div className="settings-scroll">
        <fieldset disabled={pending !== null}>
          <Field
            label="Tokenizer"
            hint={
              tokenizer && `${exact(tokenizer.vocabSize)} ids${preview?.dtype ? `, stored as ${preview.dtype}` : ""}`
            }
          >
            {({ id }) => (
              <fieldset className="contents" disabled={options.append}>
                <TokenizerMenu id={id} name={tokenizer?.name ?? pathName(options.tokenizer)} />
              </fieldset>
            )}
          </Field>
          {(formats.length === 0 || formats.some((format) => format !== "text")) && (
            <Field label="Text field" hint={fields.length > 0 && <FieldChoices fields={fields} />}>
              {(control) => <input {...control} {...textInput("textField")} />}
            </Field>
          )}
          {formats.includes("text") && (
            <Choice
              label="Split documents"
              value={options.split}
              options={[
                ["marker", "At a marker"],
                ["blank-line", "At blank lines"],
                ["line", "At every line"],
                ["file", "Only between files"],
              ]}
              onChange={(split) => editDraft({ split })}
            />
          )}
          {((formats.includes("text") && options.split === "marker") || options.splitOn === "") && (
            <Field label="Marker" hint="A text file without this marker is one document.">
              {(control) => <input {...control} {...textInput("splitOn")} />}
            </Field>
          )}
          {!options.append && (
            <>
              <ShardFormat value={options.format} onChange={(format) => editDraft({ format })} />
              <DocumentMarks draft={draft} />
            </>
          )}
          <Field label="Output folder" hint={preview?.outputExists && !preview.unfinished && !pending && replacing}>
            {(control) => (
              <div className="actions">
                <input {...control} {...textInput("out")} required title={visible(options.out)} />
                <button type="button" aria-label="Choose where to write" onClick={() => void choose("output")}>
                  <FolderOpen />
                </button>
              </div>
            )}
          </Field>
          {(appendable || options.append) && (
            <label className="actions append-choice">
              <input
                type="checkbox"
                checked={options.append}
                onChange={() => (appendable && !options.append ? appendTo(appendable) : editDraft({ append: false }))}
              />
              Add to this set, with its own settings
            </label>
          )}
          {!options.append && (
            <>
              <Field label="Name" hint={preview && visible(shardNames(preview))}>
                {(control) => <input {...control} {...textInput("name")} required />}
              </Field>
              <ShardSize value={options.shardTokens} onChange={(shardTokens) => editDraft({ shardTokens })} />
              <ValidationSplit options={options} />
            </>
          )}
          <MoreSettings draft={draft} mentioned={[...(failure?.options ?? []), ...(problem?.options ?? [])]} />
        </fieldset>
      </div>
      <footer>
        <button type="submit" className="primary" disabled={blocked}>
          {pending ? (pending.state.is === "running" ? "Tokenizing…" : "In the queue") : start}
        </button>
        {resumable && (
          <button type="submit" name="afresh" disabled={blocked}>
            Start again
          </button>
        )}
      </footer>
    </form>
  );
}
