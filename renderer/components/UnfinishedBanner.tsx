import type { ReactNode } from "react";
import type { Unfinished, UnfinishedExport } from "../../main/contract/index.ts";
import { inputsName } from "../../main/presentation/job-wording.ts";
import { counted } from "../../main/presentation/wording.ts";
import { Banner } from "./Banner.tsx";

interface Props {
  unfinished: Unfinished | UnfinishedExport;
  children: ReactNode;
}

function describe({ source, options, cleaning }: UnfinishedExport): string {
  return cleaning
    ? `cleaning of ${inputsName(source.paths)}`
    : `export of ${inputsName(source.paths)} to ${options.format}`;
}

export function UnfinishedBanner({ unfinished, children }: Props) {
  const { tokens, shards } = unfinished;
  const isExport = "source" in unfinished;
  const job = isExport ? describe(unfinished) : "job";
  const documents = isExport ? "" : `${counted(unfinished.documents, "document")}, `;
  const done = `${documents}${counted(tokens, "token")} and ${counted(shards, "whole shard")}`;
  const kept =
    tokens + shards > 0 ? `Resuming keeps what is done: ${done}.` : "It stopped before it had saved anything.";
  return (
    <Banner status="note" title={`The folder holds an unfinished ${job}.`} details={[kept]}>
      {children}
    </Banner>
  );
}
