// A job that stopped, as its output folder records it.
import { useEffect, useState } from "react";
import type { Unfinished, UnfinishedExport, UnfinishedMix } from "../../main/contract/index.ts";
import { isPending, writesTo } from "../../main/contract/jobs.ts";
import { call } from "../client.ts";
import { resumeCleaning, showCleanForm, stoppedChoices } from "./cleaning.ts";
import { beginDraftOf, RESUMING, startJob } from "./draft.ts";
import { resumeExport, showExportForm } from "./export.ts";
import { useJobs } from "./jobs.ts";
import { startMix } from "./mix-form.ts";
import { reopenMix } from "./mix-sources.ts";

export type UnfinishedJob =
  | ({ method: "tokenize" } & Unfinished)
  | ({ method: "convert" } & UnfinishedExport)
  | ({ method: "mix" } & UnfinishedMix);

/** A damaged journal counts as no job. The checks report the damage. */
export async function unfinishedIn(paths: string[]): Promise<UnfinishedJob | null> {
  const [tokenizing, exporting, mixing] = await Promise.all([
    call("unfinished", { paths }),
    call("unfinished_export", { paths }),
    call("unfinished_mix", { paths }),
  ]);
  if (mixing.ok && mixing.value) return { method: "mix", ...mixing.value };
  if (tokenizing.ok && tokenizing.value) return { method: "tokenize", ...tokenizing.value };
  return exporting.ok && exporting.value ? { method: "convert", ...exporting.value } : null;
}

/** Null while a job in the queue writes there. A new `paths` array looks again. */
export function useUnfinished(paths: string[]): UnfinishedJob | null {
  const [unfinished, setUnfinished] = useState<UnfinishedJob | null>(null);
  const underWay = useJobs(({ jobs }) => jobs.some((job) => isPending(job) && writesTo(job, paths[0] ?? "")));
  useEffect(() => {
    let live = !underWay;
    setUnfinished(null);
    void unfinishedIn(paths).then((found) => live && setUnfinished(found));
    return () => {
      live = false;
    };
  }, [paths, underWay]);
  return unfinished;
}

export function showUnfinishedForm(job: UnfinishedJob): void {
  if (job.method === "tokenize") beginDraftOf(job);
  else if (job.method === "mix") reopenMix(job.options);
  else if (job.cleaning) void showCleanForm(job.source, stoppedChoices(job.options.out, job.cleaning), null);
  else void showExportForm(job.source, job.options, null);
}

export function resumeUnfinished(job: UnfinishedJob): void {
  if (job.method === "tokenize") {
    beginDraftOf(job);
    startJob(RESUMING);
  } else if (job.method === "mix") {
    reopenMix(job.options);
    startMix(RESUMING);
  } else if (job.cleaning) void resumeCleaning(job.source, stoppedChoices(job.options.out, job.cleaning));
  else void resumeExport(job);
}
