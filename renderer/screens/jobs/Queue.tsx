import "./queue.css";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { FailureCode } from "../../../main/contract/index.ts";
import { tokenizeCommand } from "../../../main/presentation/command.ts";
import { counted, visible } from "../../../main/presentation/wording.ts";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { windowHint, windowMessage } from "../../components/hint.ts";
import { IconButton } from "../../components/IconButton.tsx";
import { pathName } from "../../components/path-name.ts";
import { type Status, StatusIcon } from "../../components/StatusIcon.tsx";
import { TaskBar } from "../../components/TaskBar.tsx";
import { useDraft } from "../../store/draft.ts";
import { openOutput, showForm } from "../../store/job-ends.ts";
import { enqueue, isPending, type Job, RESUMING, removeJob, useJobs } from "../../store/jobs.ts";

/** With the same settings, these would only come back. */
const NEEDS_THE_FORM: FailureCode[] = ["bad-record", "missing-field", "cannot-resume", "output-exists", "over-limit"];

const nameOf = ({ options }: Job): string => pathName(options.inputs[0] ?? "");

function Row({ job, status, text, children }: { job: Job; status: Status; text: string; children: ReactNode }) {
  return (
    <section className="job" data-status={status} aria-label={`Job ${nameOf(job)}`}>
      <StatusIcon status={status} />
      <bdi className="clipped strong" title={visible(job.options.out)}>
        {nameOf(job)}
      </bdi>
      <p role={status === "error" ? "alert" : "status"}>{text}</p>
      <CopyCommand quiet command={tokenizeCommand(job.options)} />
      {children}
    </section>
  );
}

/** `onShow` is whether its form is up, which then tells all but the progress. */
function Entry({ job, onShow }: { job: Job; onShow: boolean }) {
  const { id, state, options } = job;
  const dismiss = <IconButton icon={X} label="Dismiss" onClick={() => removeJob(id)} />;
  if (state.is === "running") {
    return (
      <>
        <TaskBar
          title={`Tokenizing ${nameOf(job)}`}
          task={state.task}
          {...(!onShow && { command: tokenizeCommand(options) })}
        />
        {(onShow ? [] : state.warnings).map((warning) => (
          <div key={warning} className="job" data-status="warning">
            <StatusIcon status="warning" />
            <p role="status">{windowHint(warning)}</p>
          </div>
        ))}
      </>
    );
  }
  if (state.is === "waiting") {
    return (
      <Row job={job} status="waiting" text="Waiting for its turn">
        <button type="button" onClick={() => removeJob(id)}>
          Cancel
        </button>
      </Row>
    );
  }
  if (state.is === "done") {
    const { tokens, shards, badRecords } = state.report;
    const skipped = badRecords > 0 ? `, ${counted(badRecords, "bad record")} skipped` : "";
    const text = `Finished: ${counted(tokens, "token")} in ${counted(shards.length, "shard")}${skipped}`;
    return (
      <Row job={job} status={skipped ? "warning" : "ok"} text={text}>
        <button type="button" onClick={() => openOutput(id, state.report)}>
          Open
        </button>
        {dismiss}
      </Row>
    );
  }
  if (onShow) return null;
  const { failure, resumable } = state;
  const cancelled = failure.code === "cancelled";
  return (
    <Row job={job} status={cancelled ? "skipped" : "error"} text={cancelled ? "Cancelled" : windowMessage(failure)}>
      {resumable && !NEEDS_THE_FORM.includes(failure.code) && (
        <button type="button" onClick={() => enqueue(job.form, RESUMING)}>
          Resume
        </button>
      )}
      <button type="button" onClick={() => showForm(job)}>
        Show form
      </button>
      {dismiss}
    </Row>
  );
}

/** The jobs, at the foot of every screen. One that has ended goes last, until it is opened or dismissed. */
export function Queue() {
  const { jobs } = useJobs();
  const onShow = useDraft(({ draft }) => draft?.job);
  return (
    <div className="queue">
      {[...jobs.filter(isPending), ...jobs.filter((job) => !isPending(job))].map((job) => (
        <Entry key={job.id} job={job} onShow={job.id === onShow} />
      ))}
    </div>
  );
}
