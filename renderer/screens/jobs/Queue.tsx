import "./queue.css";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { FailureCode } from "../../../main/contract/index.ts";
import { isPending, type Job, type JobRequest, resumed } from "../../../main/contract/jobs.ts";
import { JOB_WORDING, jobCommand, jobName, jobSummary } from "../../../main/presentation/job-wording.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { type Status, StatusIcon } from "../../components/StatusIcon.tsx";
import { TaskBar } from "../../components/TaskBar.tsx";
import { useDraft } from "../../store/draft.ts";
import { openOutput, queueAgain, showForm } from "../../store/job-actions.ts";
import { cancelJob, dismissJob, useJobs } from "../../store/jobs.ts";

/** After these, what is saved in the folder is the work of some other job. */
const NOT_ITS_JOURNAL: FailureCode[] = ["cannot-resume", "output-exists"];

/** Resuming with the same settings would only fail in the same way. */
const NEEDS_THE_FORM: FailureCode[] = [
  ...NOT_ITS_JOURNAL,
  "bad-option",
  "bad-record",
  "missing-field",
  "damaged-input",
  "over-limit",
];

interface RowProps {
  job: JobRequest;
  status: Status;
  text: string;
  children: ReactNode;
}

function JobRow({ job, status, text, children }: RowProps) {
  return (
    <section className="job" data-status={status} aria-label={`Job ${jobName(job)}`}>
      <StatusIcon status={status} />
      <bdi className="clipped strong" title={visible(job.options.out)}>
        {jobName(job)}
      </bdi>
      <p role={status === "error" ? "alert" : "status"}>{text}</p>
      <CopyCommand quiet command={jobCommand(job)} />
      {children}
    </section>
  );
}

function Warnings({ warnings }: { warnings: string[] }) {
  return warnings.map((warning) => (
    <div key={warning} className="job" data-status="warning">
      <StatusIcon status="warning" />
      <p role="status">{visible(warning)}</p>
    </div>
  ));
}

/** While the job's form is up, it shows the command, the warnings and any failure. */
function Entry({ job, isFormUp }: { job: Job; isFormUp: boolean }) {
  const { id, method, state } = job;
  const { verb, cancelled } = JOB_WORDING[method];
  const dismiss = <IconButton icon={X} label="Dismiss" onClick={() => dismissJob(id)} />;
  if (state.is === "running") {
    return (
      <>
        <TaskBar
          title={`${verb} ${jobName(job)}`}
          task={{ progress: state.progress, controller: { abort: () => cancelJob(id) } }}
          {...(!isFormUp && { command: jobCommand(job) })}
        />
        {!isFormUp && <Warnings warnings={state.warnings} />}
      </>
    );
  }
  if (state.is === "waiting") {
    return (
      <JobRow
        job={job}
        status="waiting"
        text={`Waiting to start ${verb.toLowerCase()} to ${pathName(job.options.out)}`}
      >
        <button type="button" onClick={() => cancelJob(id)}>
          Cancel
        </button>
      </JobRow>
    );
  }
  if (state.is === "finished") {
    const { text, isWarning, notes } = jobSummary(method, state.report);
    return (
      <>
        <JobRow job={job} status={isWarning ? "warning" : "ok"} text={text}>
          <button type="button" onClick={() => openOutput(job)}>
            Open
          </button>
          {dismiss}
        </JobRow>
        {notes.length > 0 && <p className="job-notes muted">{visible(notes.join(" "))}</p>}
      </>
    );
  }
  if (isFormUp) return null;
  const { resumable, failure } = state;
  const next = resumable && !NOT_ITS_JOURNAL.includes(failure.code) ? resumed(job) : job;
  const canGoOn = resumable ? !NEEDS_THE_FORM.includes(failure.code) : state.is === "cancelled";
  return (
    <JobRow
      job={next}
      status={state.is === "cancelled" ? "skipped" : "error"}
      text={state.is === "cancelled" ? cancelled : visible(failure.message)}
    >
      {canGoOn && (
        <button type="button" onClick={() => void queueAgain(next)}>
          {resumable ? "Resume" : "Start again"}
        </button>
      )}
      <button type="button" onClick={() => showForm(job)}>
        Show form
      </button>
      {dismiss}
    </JobRow>
  );
}

/** The jobs, at the foot of every screen. Those that have ended go last, the newest of them first. */
export function Queue() {
  const { jobs } = useJobs();
  const formJob = useDraft(({ draft }) => draft?.job);
  return (
    <div className="queue">
      {[...jobs.filter(isPending), ...jobs.filter((job) => !isPending(job)).reverse()].map((job) => (
        <Entry key={job.id} job={job} isFormUp={job.id === formJob} />
      ))}
    </div>
  );
}
