import type { ReactNode } from "react";
import type { Unfinished } from "../../main/contract/index.ts";
import { counted } from "../../main/presentation/wording.ts";
import { Banner } from "./Banner.tsx";

export function UnfinishedBanner({ unfinished, children }: { unfinished: Unfinished; children: ReactNode }) {
  const { documents, tokens, shards } = unfinished;
  const done = `${counted(documents, "document")}, ${counted(tokens, "token")} and ${counted(shards, "whole shard")}`;
  const kept =
    documents > 0 ? `Resuming keeps what is done: ${done}.` : "It stopped before it had saved any documents.";
  return (
    <Banner status="note" title="The folder holds an unfinished job." details={[kept]}>
      {children}
    </Banner>
  );
}
