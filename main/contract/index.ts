import type { Calls, Failure, Progress, TextPart } from "./generated.ts";

export type * from "./generated.ts";

export type Method = keyof Calls;
export type Params<M extends Method> = Calls[M]["params"];
export type Result<M extends Method> = Calls[M]["result"];
/** What `Progress.partial` holds during a call. */
export type ResultSoFar<M extends Method> = Calls[M]["partial"];

/** An option or a command in one of the engine's sentences. */
export type Mention = Exclude<TextPart, string>;
/** How a front end names them. */
export interface MentionNames {
  /** `method` is the call that the sentence came from. */
  shown(mention: Mention, method: Method): string;
  /** Their names in a saved report, if those differ. */
  saved?(mention: Mention): string;
}
/** With {@link MentionNames.saved}, an object whose sentences mention anything also has them in that wording. */
export type WithSavedWording<T> = T & { savedWording?: Partial<T> };

/** Failures travel as values, because a thrown error loses its fields across IPC. */
export type Outcome<T> = { ok: true; value: T } | { ok: false; failure: Failure };

/** What a client sends to the engine. The client chooses the id. */
export type Request = { type: "call"; id: number; method: Method; params: unknown } | { type: "cancel"; id: number };

/** What the engine sends back. Every call ends with exactly one `end`. */
export type Reply =
  { type: "progress"; id: number; progress: Progress } | { type: "end"; id: number; outcome: Outcome<unknown> };
