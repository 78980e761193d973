// One job's calls to the engine: open its datasets, write the set, close them.
import type { Failure, Method, Outcome, Params, Progress, Result } from "../contract/index.ts";
import { JOB_KINDS, type JobMethod, type JobRequest, type JobState } from "../contract/jobs.ts";
import type { SharedEngine } from "./shared-engine.ts";

export const CANCELLED: Failure = { code: "cancelled", message: "The job was cancelled.", hint: "Start it again." };

interface JobControl {
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

function call<M extends Method>(
  engine: SharedEngine,
  method: M,
  params: Params<M>,
  { signal, onProgress }: Partial<JobControl> = {},
): Promise<Outcome<Result<M>>> {
  if (signal?.aborted) return Promise.resolve({ ok: false, failure: CANCELLED });
  return new Promise((resolve) => {
    const cancel = engine.call(method, params, {
      progress: onProgress,
      end: (outcome) => {
        signal?.removeEventListener("abort", cancel);
        resolve(outcome as Outcome<Result<M>>);
      },
    });
    signal?.addEventListener("abort", cancel);
  });
}

async function writeSet(
  engine: SharedEngine,
  { method, options, datasets }: JobRequest,
  control: JobControl,
): Promise<Outcome<Result<JobMethod>>> {
  const { generation } = engine;
  const ids: number[] = [];
  try {
    for (const { name: _, ...source } of datasets) {
      const opened = await call(engine, "open", { ...source, threads: null, cache: true }, { signal: control.signal });
      if (!opened.ok) return opened;
      ids.push(opened.value.id);
    }
    // The ids come last, so that the options cannot name a dataset that someone else opened.
    const params = { ...options, ...JOB_KINDS[method].datasetParams(ids) } as Params<JobMethod>;
    return await call(engine, method, params, control);
  } finally {
    if (engine.generation === generation) await Promise.all(ids.map((dataset) => call(engine, "close", { dataset })));
  }
}

async function canResume(engine: SharedEngine, { method, options }: JobRequest): Promise<boolean> {
  const journal = await call(engine, JOB_KINDS[method].findUnfinished, { paths: [options.out] });
  return journal.ok && journal.value !== null;
}

/** Resolves with the state that the job ends in. Never rejects. */
export async function runJob(engine: SharedEngine, job: JobRequest, control: JobControl): Promise<JobState> {
  const outcome = await writeSet(engine, job, control);
  if (outcome.ok) return { is: "finished", report: outcome.value };
  const { failure } = outcome;
  return {
    is: failure.code === "cancelled" ? "cancelled" : "failed",
    failure,
    resumable: await canResume(engine, job),
  };
}
