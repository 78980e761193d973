import { useEffect, useState } from "react";
import type { FolderListing, Outcome } from "../../main/contract/index.ts";
import type { ServedPath } from "../../main/contract/remote.ts";
import { call } from "../client.ts";

/** The entries of `folder`, or the served paths if there is no folder. Null while loading. */
export function useListing(folder: string | null, filter: string, served: ServedPath[]): Outcome<FolderListing> | null {
  const [latest, setLatest] = useState<{ folder: string; outcome: Outcome<FolderListing> } | null>(null);
  useEffect(() => {
    if (folder === null) return;
    const controller = new AbortController();
    const { signal } = controller;
    void call("list_folder", { path: folder, filter }, { signal }).then((outcome) => {
      if (!signal.aborted) setLatest({ folder, outcome });
    });
    return () => controller.abort();
  }, [folder, filter]);

  if (folder !== null && latest?.folder !== folder) return null;
  const roots = served.map(({ path, isFolder }) => ({
    name: path,
    path,
    kind: isFolder ? ("folder" as const) : ("file" as const),
    bytes: null,
  }));
  const outcome = (folder !== null && latest?.outcome) || { ok: true, value: { entries: roots, more: 0 } };
  if (!outcome.ok) return outcome;
  // Filtered here too, so that Enter never picks an entry from an earlier filter.
  const entries = outcome.value.entries.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  return { ok: true, value: { ...outcome.value, entries } };
}
