import { File, Folder } from "lucide-react";
import type { ServedPath } from "../../main/contract/remote.ts";
import { visible } from "../../main/presentation/wording.ts";
import { openPaths } from "../store/open-paths.ts";
import { pick } from "./state.ts";

export function ServedList({ served }: { served: ServedPath[] }) {
  const open = async ({ path, isFolder }: ServedPath): Promise<void> =>
    openPaths(isFolder ? await pick("files", path) : [path]);
  return (
    <section className="recent" aria-label="Served">
      <header>
        <h2 className="muted">Served</h2>
      </header>
      {served.map((entry) => (
        <button key={entry.path} type="button" className="quiet" onClick={() => void open(entry)}>
          {entry.isFolder ? <Folder /> : <File />}
          <bdi className="clipped">{visible(entry.path)}</bdi>
        </button>
      ))}
    </section>
  );
}
