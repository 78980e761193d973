import { useEffect, useState } from "react";
import { droppedPaths, isServed } from "../client.ts";
import { takesDrops } from "../store/inputs.ts";
import { takesSources } from "../store/mix-sources.ts";
import { notify } from "../store/notice.ts";
import { openPaths, takesLogs } from "../store/open-paths.ts";

const NO_UPLOAD = {
  code: "not-served",
  message: "Files on this computer cannot be opened: the page shows the server's.",
  hint: "Copy them into a served folder, and choose Open in the File menu.",
} as const;

function invitation(): string {
  if (takesSources()) return "Drop sets to mix";
  if (takesLogs()) return "Drop shards, a corpus, a tokenizer or a training log";
  return takesDrops() ? "Drop more inputs, a tokenizer or shards" : "Drop shards, a corpus or a tokenizer";
}

/** Makes the whole window take files. */
export function DropTarget() {
  // Entering a child fires before leaving its parent, so only a count tells when the drag has left the window.
  const [depth, setDepth] = useState(0);

  useEffect(() => {
    const listening = new AbortController();
    const on = (type: "dragenter" | "dragleave" | "dragover" | "drop", handle: (data: DataTransfer) => void): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event.dataTransfer);
      };
      window.addEventListener(type, listener, { signal: listening.signal });
    };
    on("dragenter", () => setDepth((depth) => depth + 1));
    on("dragleave", () => setDepth((depth) => Math.max(0, depth - 1)));
    on("dragover", (data) => {
      data.dropEffect = "copy";
    });
    on("drop", ({ files }) => {
      setDepth(0);
      if (isServed) notify(NO_UPLOAD);
      else void openPaths(droppedPaths(files), { adds: true });
    });
    return () => listening.abort();
  }, []);

  if (depth === 0 || isServed) return null;
  return (
    <div className="drop-target">
      <p className="popup">{invitation()}</p>
    </div>
  );
}
