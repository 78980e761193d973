import { useState } from "react";
import type { CleanPlan, DropRules, Failure, Flag, OutputFormat } from "../../../main/contract/index.ts";
import { isPending } from "../../../main/contract/jobs.ts";
import { cleanCommand, cleaningLine, FLAG_WORDING, FLAGS, reasonTitle } from "../../../main/presentation/cleaning.ts";
import { counted, exact, visible } from "../../../main/presentation/wording.ts";
import { OUTPUT_FORMAT_WORDING, OUTPUT_FORMATS } from "../../../main/presentation/writing.ts";
import { Banner, FailureBanner } from "../../components/Banner.tsx";
import { Choice } from "../../components/Choice.tsx";
import { Prompt } from "../../components/Prompt.tsx";
import { useAnswer } from "../../components/useAnswer.ts";
import { JobCommand, OutputFolder } from "../../screens/export/fields.tsx";
import { type CleanChoices, queueCleaning, useCleaning } from "../../store/cleaning.ts";
import type { Dataset } from "../../store/dataset.ts";
import { useDocumentList } from "../../store/document-list.ts";
import { useJobs } from "../../store/jobs.ts";
import { TextFilters } from "./TextFilters.tsx";

const LABELS = { pattern: "Remove if it matches this expression", minTokens: "Shorter than", maxTokens: "Longer than" };

function Removed({ plan, reason }: { plan: CleanPlan | null; reason: string }) {
  const [documents, tokens = 0] = [plan?.removed[reason], plan?.removedTokens[reason]];
  return (
    documents !== undefined && (
      <span className="muted push">{`${counted(documents, "document")}, ${counted(tokens, "token")}`}</span>
    )
  );
}

export function CleanPrompt({
  dataset,
  choices: proposed,
  failure,
  ignoresFilter = false,
}: {
  dataset: Dataset;
  choices: CleanChoices;
  failure: Failure | null;
  ignoresFilter?: boolean;
}) {
  const { info, source, lifetime } = dataset;
  const [edited, setEdited] = useState(proposed);
  const { drop, out } = edited;
  const editRules = (change: Partial<DropRules>): void =>
    setEdited((it) => ({ ...it, drop: { ...it.drop, ...change } }));
  const toggle = (flag: Flag): void =>
    editRules({ flags: FLAGS.filter((it) => drop.flags.includes(it) !== (it === flag)) });
  const flagged = useDocumentList((state) => state.flagged);
  const queues = useJobs(({ jobs }) => jobs.some(isPending));
  const outcome = useAnswer("clean_plan", { ...edited, dataset: info.id }, lifetime.signal);
  const stopped = useAnswer("unfinished_export", { paths: [out] }, lifetime.signal);
  const plan = outcome?.ok ? outcome.value : null;
  const overwrite = ["output-exists", "cannot-resume"].includes(failure?.code ?? "") && out === proposed.out;
  const resume = !overwrite && stopped?.ok === true && Boolean(stopped.value?.cleaning);
  const choices = { ...edited, overwrite, resume };
  const formats = OUTPUT_FORMATS.map((it) => [it, OUTPUT_FORMAT_WORDING[it].title] as const);

  return (
    <Prompt
      wide
      title={`Clean ${visible(info.name)}`}
      action={overwrite ? "Replace" : resume ? "Resume" : queues ? "Add to queue" : "Write the clean set"}
      onSubmit={() => plan && void queueCleaning(dataset, choices)}
      onClose={() => useCleaning.setState({ form: null })}
    >
      <fieldset className="reasons">
        <legend className="strong">Remove</legend>
        {FLAGS.filter((flag) => flagged?.[flag] !== undefined || drop.flags.includes(flag)).map((flag) => (
          <label key={flag} className="actions" title={FLAG_WORDING[flag].meaning}>
            {/* A benchmark is only given in order to remove what holds it. */}
            <input
              type="checkbox"
              checked={flag === "contaminated" || drop.flags.includes(flag)}
              disabled={flag === "contaminated"}
              onChange={() => toggle(flag)}
            />
            {FLAG_WORDING[flag].title}
            <Removed plan={plan} reason={flag} />
            {!drop.flags.includes(flag) && flag !== "contaminated" && Boolean(flagged?.[flag]) && (
              <span className="muted push">{exact(flagged?.[flag] ?? 0)} flagged</span>
            )}
          </label>
        ))}
        <div className="actions">
          <TextFilters limits={drop} labels={LABELS} onChange={editRules} />
        </div>
        {Object.keys(plan?.removed ?? {})
          .filter((reason) => !(reason in FLAG_WORDING))
          .map((reason) => (
            <div key={reason} className="actions">
              {reasonTitle(reason)}
              <Removed plan={plan} reason={reason} />
            </div>
          ))}
      </fieldset>
      <p className="strong" role="status">
        {plan ? cleaningLine(plan) : !outcome && "Counting…"}
        {plan && drop.except.length > 0 && `, with ${drop.except.length} that you chose to keep`}
      </p>
      <Choice<OutputFormat>
        label="Format"
        options={formats}
        value={edited.format ?? (info.format as OutputFormat)}
        onChange={(format) => setEdited({ ...edited, format: format === info.format ? null : format })}
      />
      <OutputFolder value={out} onChange={(out) => setEdited((it) => ({ ...it, out }))} />
      {ignoresFilter && (
        <Banner
          status="warning"
          title="The list's filters do not apply here."
          details={["To remove so long a list, save its documents and give that file to shardscope clean --drop-list."]}
        />
      )}
      {overwrite && (
        <Banner status="warning" title="This folder holds earlier output. Replacing it cannot be undone." />
      )}
      {resume && (
        <Banner status="note" title="A cleaning stopped in this folder. It goes on if it removes the same documents." />
      )}
      {failure && !overwrite && <FailureBanner failure={failure} />}
      {outcome && !outcome.ok && <FailureBanner failure={outcome.failure} />}
      <JobCommand command={cleanCommand(source, choices)} />
    </Prompt>
  );
}
