import { useEffect, useState } from "react";
import type { FolderEntry, FolderListing, Outcome } from "../../main/contract/index.ts";
import type { ServedPath } from "../../main/contract/remote.ts";
import { call } from "../client.ts";
import { splitPath } from "./server-paths.ts";

function servedEntries(served: ServedPath[]): FolderEntry[] {
  return served.map(({ path, isFolder }) => ({ name: path, path, kind: isFolder ? "folder" : "file", bytes: null }));
}

/** What a whole path names. Undefined if its parent folder has no such entry, or cannot be listed. */
export async function entryAt(path: string, served: ServedPath[]): Promise<FolderEntry | undefined> {
  const root = servedEntries(served).find((entry) => entry.path === path);
  const parts = splitPath(path);
  if (root || !parts) return root;
  const listing = await call("list_folder", { path: parts.parent, filter: parts.name });
  return listing.ok ? listing.value.entries.find(({ name }) => name === parts.name) : undefined;
}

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
  const outcome = (folder !== null && latest?.outcome) || {
    ok: true,
    value: { entries: servedEntries(served), more: 0 },
  };
  if (!outcome.ok) return outcome;
  // Filtered here too, so that Enter never picks an entry from an earlier filter.
  const entries = outcome.value.entries.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  return { ok: true, value: { ...outcome.value, entries } };
}
