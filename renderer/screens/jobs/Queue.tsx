import "./queue.css";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import type { FailureCode } from "../../../main/contract/index.ts";
import { isPending, type Job, type JobRequest } from "../../../main/contract/jobs.ts";
import { JOB_WORDING, jobCommand, jobName, jobSummary } from "../../../main/presentation/job-wording.ts";
import { pathName } from "../../../main/presentation/path-name.ts";
import { visible } from "../../../main/presentation/wording.ts";
import { CopyCommand } from "../../components/CopyButton.tsx";
import { IconButton } from "../../components/IconButton.tsx";
import { type Status, StatusIcon } from "../../components/StatusIcon.tsx";
import { TaskBar } from "../../components/TaskBar.tsx";
import { useDraft } from "../../store/draft.ts";
import { openOutput, resumeJob, showForm } from "../../store/job-actions.ts";
import { cancelJob, dismissJob, resumed, useJobs } from "../../store/jobs.ts";

/** Resuming with the same settings would only fail in the same way. */
const NEEDS_THE_FORM: FailureCode[] = [
  "bad-option",
  "bad-record",
  "missing-field",
  "cannot-resume",
  "damaged-input",
  "output-exists",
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
  const canResume = state.resumable && !NEEDS_THE_FORM.includes(state.failure.code);
  return (
    <JobRow
      job={canResume ? resumed(job) : job}
      status={state.is === "cancelled" ? "skipped" : "error"}
      text={state.is === "cancelled" ? cancelled : visible(state.failure.message)}
    >
      {canResume && (
        <button type="button" onClick={() => void resumeJob(job)}>
          Resume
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
