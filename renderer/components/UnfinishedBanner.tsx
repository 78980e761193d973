import type { ReactNode } from "react";
import type { Unfinished, UnfinishedExport, UnfinishedMix } from "../../main/contract/index.ts";
import { inputsName } from "../../main/presentation/job-wording.ts";
import { counted } from "../../main/presentation/wording.ts";
import { Banner } from "./Banner.tsx";

interface Props {
  unfinished: Unfinished | UnfinishedExport | UnfinishedMix;
  children: ReactNode;
}

function describe(job: Props["unfinished"]): string {
  if ("documents" in job) return job.options.append ? `append of ${inputsName(job.options.inputs)}` : "job";
  if (!("source" in job)) return `mix of ${inputsName(job.options.sets)}`;
  const name = inputsName(job.source.paths);
  return job.cleaning ? `cleaning of ${name}` : `export of ${name} to ${job.options.format}`;
}

export function UnfinishedBanner({ unfinished, children }: Props) {
  const { tokens, shards } = unfinished;
  const documents = "documents" in unfinished ? `${counted(unfinished.documents, "document")}, ` : "";
  const done = `${documents}${counted(tokens, "token")} and ${counted(shards, "whole shard")}`;
  const kept =
    tokens + shards > 0 ? `Resuming keeps what is done: ${done}.` : "It stopped before it had saved anything.";
  return (
    <Banner status="note" title={`The folder holds an unfinished ${describe(unfinished)}.`} details={[kept]}>
      {children}
    </Banner>
  );
}
