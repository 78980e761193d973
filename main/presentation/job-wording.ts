// How each kind of job is described.

import type { AppendRecord, Result } from "../contract/index.ts";
import type { JobMethod, JobRequest } from "../contract/jobs.ts";
import { cleanCommand, cleaningLine } from "./cleaning.ts";
import { convertCommand, tokenizeCommand } from "./command.ts";
import { mixCommand } from "./mixing.ts";
import { pathName } from "./path-name.ts";
import { byteSize, counted, exact, percent, visible } from "./wording.ts";
import { fileCount } from "./writing.ts";

export interface JobSummary {
  text: string;
  isWarning: boolean;
  notes: string[];
}

interface JobWording<M extends JobMethod> {
  /** Begins the title of a running job. */
  verb: string;
  cancelled: string;
  /** What the job reads. */
  name(job: JobRequest<M>): string;
  command(job: JobRequest<M>): string;
  summary(report: Result<M>): JobSummary;
}

/** "news.jsonl", or "news.jsonl and 2 more". */
export function inputsName([first = "", ...others]: string[]): string {
  return others.length > 0 ? `${pathName(first)} and ${exact(others.length)} more` : pathName(first);
}

export const JOB_WORDING: { [M in JobMethod]: JobWording<M> } = {
  tokenize: {
    verb: "Tokenizing",
    cancelled: "Cancelled",
    name: ({ options }) => inputsName(options.inputs),
    command: ({ options }) => tokenizeCommand(options),
    summary: ({ tokens, shards, badRecords, appended }) => {
      const skipped = badRecords > 0 ? `, ${counted(badRecords, "bad record")} skipped` : "";
      const added = appended ? `, ${exact(appended.tokens)} of the tokens new` : "";
      const text = `Finished: ${counted(tokens, "token")} in ${counted(shards.length, "shard")}${added}${skipped}`;
      // Overview shows the notes once the set is opened.
      return { text, isWarning: badRecords > 0, notes: [] };
    },
  },
  convert: {
    verb: "Exporting",
    cancelled: "Export cancelled",
    name: ({ datasets: [dataset] }) => visible(dataset.name),
    command: ({ datasets: [dataset], options }) => convertCommand(dataset, options),
    summary: ({ out, shards, inputBytes, outputBytes, undecodable, notes }) => {
      const size = `${byteSize(outputBytes)}, ${percent(outputBytes / inputBytes)} of ${byteSize(inputBytes)}`;
      const text = `${undecodable === null ? "Exported" : "Retokenized and exported"} ${counted(fileCount(shards), "file")} to ${visible(out)} (${size})`;
      return { text, isWarning: Boolean(undecodable), notes };
    },
  },
  clean: {
    verb: "Cleaning",
    cancelled: "Cleaning cancelled",
    name: ({ datasets: [dataset] }) => visible(dataset.name),
    command: ({ datasets: [dataset], options }) => cleanCommand(dataset, options),
    summary: (report) => ({ text: `Cleaned: ${cleaningLine(report)}`, isWarning: false, notes: report.notes }),
  },
  mix: {
    verb: "Mixing",
    cancelled: "Mix cancelled",
    name: ({ options }) => inputsName(options.sets),
    command: ({ options }) => mixCommand(options),
    summary: ({ out, tokens, shards, notes }) => ({
      text: `Mixed ${counted(tokens, "token")} in ${counted(shards.length, "shard")} to ${visible(out)}`,
      isWarning: false,
      notes,
    }),
  },
};

export function appendLine({ inputs, documents, tokens, shards }: AppendRecord): string {
  const added = `${counted(tokens, "token")} from ${counted(documents, "document")} of ${counted(inputs, "input")}`;
  return `The latest append added ${added}, in ${counted(shards, "new shard")}.`;
}

export function jobName<M extends JobMethod>(job: JobRequest<M>): string {
  return JOB_WORDING[job.method].name(job);
}

export function jobCommand<M extends JobMethod>(job: JobRequest<M>): string {
  return JOB_WORDING[job.method].command(job);
}

export function jobSummary<M extends JobMethod>(method: M, report: Result<M>): JobSummary {
  return JOB_WORDING[method].summary(report);
}
