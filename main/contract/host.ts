// The calls that the host (Electron's main process, or the server) answers without the engine.
import type { Failure, OpenOptions, Outcome, Paths, Reply, Request, TokenizeOptions } from "./index.ts";
import type { JobEvent, JobRequest } from "./jobs.ts";

/** Files and folders are separate choices because the dialogs of Linux and Windows cannot offer both. */
export type Choice = "files" | "folder" | "tokenizer" | "output";

/** What it takes to open a dataset again as the user had it. */
export type DatasetSource = Pick<OpenOptions, "paths" | "tokenizer" | "separator" | "readAs">;

export type RecentDataset = DatasetSource & { name: string };

export interface ViewName {
  id: string;
  title: string;
}

export type HostCalls = {
  /** No paths when the user cancels. */
  choose: { params: { what: Choice }; result: string[] };
  /** The paths that the program was started with. Each is handed out once. */
  takeLaunchPaths: { params: null; result: string[] };
  /** The built-in corpus, with settings that suit its size. */
  sample: { params: null; result: TokenizeOptions };
  /** An output folder for these inputs that lies inside none of them. */
  proposeOutput: { params: Paths; result: string };
  /** Asks where to, with `name` as the proposal. Gives the reason if the file could not be written. */
  save: { params: { name: string; text: string }; result: Failure | null };
  copy: { params: { text: string }; result: null };
  /** These three answer with the recent datasets, the latest first. */
  recent: { params: null; result: RecentDataset[] };
  remember: { params: RecentDataset; result: RecentDataset[] };
  clearRecent: { params: null; result: RecentDataset[] };
  /** Adds a job to the queue. `queue` events report what becomes of it. */
  addJob: { params: JobRequest; result: null };
  cancelJob: { params: { id: string }; result: null };
  /** Removes a job that has ended. */
  dismissJob: { params: { id: string }; result: null };
  /** For the menu. None while no dataset is on screen. */
  offerViews: { params: { views: ViewName[] }; result: null };
};

export type HostMethod = keyof HostCalls;
export type HostParams<M extends HostMethod> = HostCalls[M]["params"];
export type HostResult<M extends HostMethod> = HostCalls[M]["result"];
export type Host = { [M in HostMethod]: (params: HostParams<M>) => HostResult<M> | Promise<HostResult<M>> };

/** An expected failure, thrown so that it reaches the user with its code and hint. */
export class FailureError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/** Runs a host's method. Never rejects. */
export async function answer<T>(method: HostMethod, run: () => T): Promise<Outcome<Awaited<T>>> {
  try {
    return { ok: true, value: await run() };
  } catch (error) {
    if (error instanceof FailureError) return { ok: false, failure: error.failure };
    const message = `${method} failed: ${error instanceof Error ? error.message : error}`;
    return {
      ok: false,
      failure: { code: "internal", message, hint: "This is a bug in Shardscope. Please report it." },
    };
  }
}

export type MenuCommand =
  | "open-files"
  | "open-folder"
  | "open-link"
  | "reopen"
  | "open-sample"
  | "open-playground"
  | "choose-tokenizer"
  | "close"
  | "go-to-token"
  | "clear-recent"
  | "set-separator"
  | "read-as"
  | "export"
  | "append"
  | "mix"
  | "copy-ids"
  | "copy-document"
  | "copy-link"
  | "copy-command"
  | "find"
  | "next-hit"
  | "previous-hit"
  | "next-mode"
  | "toggle-whitespace"
  | "back"
  | "forward"
  | "next-document"
  | "previous-document"
  | "random-document"
  | "basics"
  | "shortcuts"
  | "about";

export type HostEvent =
  | { type: "menu"; command: MenuCommand }
  | { type: "open"; paths: string[] }
  | { type: "open-recent"; dataset: RecentDataset }
  | { type: "view"; view: string }
  | { type: "queue"; change: JobEvent }
  /** Every dataset id is invalid from here on. Sent before the calls that were running are ended. */
  | { type: "engine-restarted"; failure: Failure };

/** What a transport gives the renderer. `Dropped` is the DOM's `File`, which this folder cannot name. */
export interface Bridge<Dropped> {
  send(request: Request): void;
  onReply(listener: (reply: Reply) => void): void;
  ask<M extends HostMethod>(method: M, params: HostParams<M>): Promise<Outcome<HostResult<M>>>;
  onEvent(listener: (event: HostEvent) => void): void;
  /** Empty for something that is not a file on disk. */
  pathOf(file: Dropped): string;
}
