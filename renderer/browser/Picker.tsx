import { ArrowUp, ChevronRight, File, FileLock, FileX, Folder } from "lucide-react";
import { type KeyboardEvent, type MouseEvent, useEffect, useId, useRef, useState } from "react";
import type { Choice } from "../../main/contract/host.ts";
import type { FolderEntry } from "../../main/contract/index.ts";
import type { ServedPath } from "../../main/contract/remote.ts";
import { pathName } from "../../main/presentation/path-name.ts";
import { byteSize, counted, exact, visible } from "../../main/presentation/wording.ts";
import { FailureBanner } from "../components/Banner.tsx";
import { IconButton } from "../components/IconButton.tsx";
import { entryAt, useListing } from "./listing.ts";
import { breadcrumbsTo, childOf, isWholePath } from "./server-paths.ts";
import type { PickerRequest } from "./state.ts";

const WORDS: Record<Choice, { title: string; verb: string }> = {
  files: { title: "Open shards, a corpus or a tokenizer", verb: "Open" },
  folder: { title: "Open a folder of shards or of text", verb: "Open" },
  tokenizer: { title: "Choose a tokenizer", verb: "Use" },
  output: { title: "Choose the output folder", verb: "Choose" },
};

const KINDS = {
  folder: { Icon: Folder, note: "" },
  file: { Icon: File, note: "" },
  "not-served": { Icon: FileLock, note: "leads outside the served folders" },
  unreadable: { Icon: FileX, note: "cannot be read" },
};

/** Where the last choice was made. */
let lastFolder: string | null = null;

/** Stands in for the system's dialogs, which would show the browser's computer and not the server. */
export function Picker({ what, folder: start, answer, served }: PickerRequest & { served: ServedPath[] }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const id = useId();
  const only = served.length === 1 && served[0]?.isFolder ? served[0].path : null;
  const [folder, setFolder] = useState(start ?? lastFolder ?? only);
  const [filter, setFilter] = useState("");
  const [marks, setMarks] = useState<{ paths: string[]; anchor: string; head: string } | null>(null);
  const listing = useListing(folder, filter, served);
  const entries = listing?.ok ? listing.value.entries : [];
  const trail = folder === null ? [] : breadcrumbsTo(folder, served);
  const takesSeveral = what === "files" || what === "folder";

  const canTake = ({ kind }: FolderEntry): boolean => kind === "folder" || (kind === "file" && what !== "output");
  const takeable = entries.filter(canTake);
  const marked = takeable.filter(({ path }) => marks?.paths.includes(path));
  const indexOf = (path?: string): number => takeable.findIndex((entry) => entry.path === path);
  const isPath = isWholePath(filter);
  const isNewName = what === "output" && !isPath && /^[^/\\]+$/.test(filter) && !/^\.\.?$/.test(filter);
  const here = folder === null ? [] : [isNewName ? childOf(folder, filter) : folder];
  const chosen = marked.length > 0 ? marked.map(({ path }) => path) : isPath ? [filter] : here;

  useEffect(() => {
    dialog.current?.showModal();
    field.current?.focus();
  }, []);

  function enter(path: string | null): void {
    setFolder(path);
    setFilter("");
    setMarks(null);
    field.current?.focus();
  }

  function finish(paths: string[]): void {
    lastFolder = folder;
    dialog.current?.close();
    answer(paths);
  }

  const goUp = (): void => enter(trail.at(-2)?.path ?? only);
  const activate = ({ kind, path }: FolderEntry): void => (kind === "folder" ? enter(path) : finish([path]));

  function mark(head: string, { shiftKey, ctrlKey, metaKey }: MouseEvent | KeyboardEvent): void {
    const earlier = takesSeveral && marked.length > 0 ? marks : null;
    if (earlier && shiftKey && indexOf(earlier.anchor) >= 0) {
      const ends = [indexOf(earlier.anchor), indexOf(head)];
      const paths = takeable.slice(Math.min(...ends), Math.max(...ends) + 1).map(({ path }) => path);
      setMarks({ ...earlier, paths, head });
    } else if (earlier && (ctrlKey || metaKey)) {
      const others = earlier.paths.filter((path) => path !== head);
      setMarks({ paths: earlier.paths.includes(head) ? others : [...others, head], anchor: head, head });
    } else setMarks({ paths: [head], anchor: head, head });
    document.getElementById(`${id}-${indexOf(head)}`)?.scrollIntoView({ block: "nearest" });
  }

  async function followPath(): Promise<void> {
    const found = await entryAt(filter, served);
    if (field.current?.value !== filter) return;
    if (found && canTake(found)) activate(found);
    else if (!found && what === "output") finish([filter]);
    // The failure to list it says what is wrong with it.
    else enter(filter);
  }

  function onEnter(): void {
    const match = filter === "" || isNewName || isPath ? undefined : takeable[0];
    const single = marked.length > 1 ? undefined : (marked[0] ?? match);
    if (single) activate(single);
    else if (isPath) void followPath();
    else if (chosen.length > 1 || (chosen.length > 0 && (filter === "" || isNewName))) finish(chosen);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && takeable[Math.max(0, indexOf(marks?.head) + step)];
    if (next) mark(next.path, event);
    else if (event.key === "Backspace" && filter === "" && !event.repeat) goUp();
    else if (event.key === "Enter") onEnter();
    else return;
    event.preventDefault();
  }

  const [first = ""] = chosen;
  return (
    <dialog ref={dialog} className="prompt picker popup" aria-labelledby={id} onClose={() => answer([])}>
      <h2 id={id}>{WORDS[what].title}</h2>
      <nav aria-label="Folder">
        <IconButton icon={ArrowUp} label="Up" disabled={folder === only} onClick={goUp} />
        {only === null && (
          <button type="button" className="quiet" onClick={() => enter(null)}>
            Served
          </button>
        )}
        {trail.map(({ name, path }) => (
          <button key={path} type="button" className="quiet" title={visible(path)} onClick={() => enter(path)}>
            <ChevronRight />
            <bdi className="clipped">{visible(name)}</bdi>
          </button>
        ))}
      </nav>
      <input
        ref={field}
        role="combobox"
        aria-label="Name"
        aria-expanded
        aria-controls={`${id}-entries`}
        aria-activedescendant={marked.length > 0 ? `${id}-${indexOf(marks?.head)}` : undefined}
        placeholder={what === "output" ? "Name of a new folder" : "Part of a name, or a whole path"}
        spellCheck={false}
        autoComplete="off"
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="entries">
        {listing?.ok === false && <FailureBanner failure={listing.failure} />}
        <div id={`${id}-entries`} role="listbox" aria-label="Files and folders" aria-multiselectable={takesSeveral}>
          {entries.map((entry) => {
            const { Icon, note } = KINDS[entry.kind];
            const index = takeable.indexOf(entry);
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the field above keeps the keyboard, and steers the list
              <div
                key={entry.path}
                id={index < 0 ? undefined : `${id}-${index}`}
                role="option"
                tabIndex={-1}
                aria-selected={marked.includes(entry)}
                aria-disabled={index < 0}
                onMouseDown={(event) => event.preventDefault()}
                onClick={(event) => index >= 0 && mark(entry.path, event)}
                onDoubleClick={() => index >= 0 && activate(entry)}
              >
                <Icon data-kind={entry.kind} />
                <bdi className="clipped">{visible(entry.name)}</bdi>
                <span className="push">{entry.bytes === null ? note : byteSize(entry.bytes)}</span>
              </div>
            );
          })}
        </div>
        {listing?.ok && entries.length === 0 && !isPath && (
          <p className="muted">{filter === "" ? "This folder is empty." : "Nothing here has that name."}</p>
        )}
        {listing?.ok && listing.value.more > 0 && (
          <p className="muted">and {exact(listing.value.more)} more. Type a part of a name to find them.</p>
        )}
      </div>
      <div className="actions">
        <button type="button" className="push" onClick={() => finish([])}>
          Cancel
        </button>
        <button type="button" className="primary" disabled={chosen.length === 0} onClick={() => finish(chosen)}>
          <span className="clipped">
            {WORDS[what].verb} {chosen.length > 1 ? counted(chosen.length, "item") : <bdi>{pathName(first)}</bdi>}
          </span>
        </button>
      </div>
    </dialog>
  );
}
